# @package _global_
# The main table: our method against its rivals
title: ALS against its rivals
methods: [als, trace, localmax, lowrank]
datasets:
  - {name: movielens, label: MovieLens}
  - {name: synthetic, label: Rank 5}
focal: als
budget: 30
repeats: 5

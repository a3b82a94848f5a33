# @package _global_
# The error against the number of observations
title: Error against sample size
methods: [als, trace, lowrank]
datasets: [synthetic]
sweep: {dataset.size: [10000, 20000, 40000, 80000]}
focal: als
budget: 30
repeats: 5

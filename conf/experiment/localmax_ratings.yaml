# @package _global_
# The local max paper's MovieLens-10M table; for Netflix add studies.ratings.dataset=netflix studies.ratings.path=FOLDER
title: The local max paper's ratings table
methods: []
studies:
  ratings: {_target_: mcbench.bench.studies.papers.ratings.RatingsTable}

# @package _global_
# Whether local max's edge on MovieLens-10M holds over splits, a fine penalty grid, offsets and early stopping
title: Local max's edge on ratings
methods: []
studies:
  edge: {_target_: mcbench.bench.studies.papers.edge.Edge}

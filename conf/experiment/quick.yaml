# @package _global_
# Every estimator on the real sets that need no download and on synthetic data, and short rate checks; about 5 minutes
defaults: [rates_short, minimax_short, _self_]
title: Quick benchmark
datasets:
  [movielens, insteval, cigar, college, tissue, synthetic, synthetic_skewed, movielens_binary, verbagg, synthetic_binary]
methods:
  [trace, weighted, smoothed, max, localmax, adaptive, lowrank, bayes, capped, uniform_caps, floored, segment,
   onebit_trace, onebit_max, onebit_penalized, onebit_localmax]
repeats: 1
studies:
  minimax:   # not of the methods above
    methods:
      onebit_max: {radius: 2.0, gamma: .inf, offsets: none, rank: auto, label: onebit_max told R}
      trace: {}
    repeats: 4

# @package _global_
# The main estimators and the installed peers on every named data set that can be read; hours
title: Full benchmark
datasets:
  [movielens, insteval, cigar, college, tissue, ml_latest_small, ml100k, coat, douban, flixster, jester,
   ml1m, ml10m, netflix, movielens_binary, verbagg, voteview]
methods:
  [trace, weighted, smoothed, max, localmax, adaptive, lowrank, bayes,
   onebit_trace, onebit_max, onebit_penalized, onebit_localmax,
   surprise, cmfrec, softimpute, libmf, myfm, smurff, onebit_libmf, onebit_myfm, onebit_smurff]
repeats: 3
skip_missing: true

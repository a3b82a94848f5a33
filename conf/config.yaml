defaults:
  - _self_
  - task: compare
  - method: null
  - dataset: null
  - experiment: null
  - override hydra/hydra_logging: none
  - override hydra/job_logging: none

output: null          # the folder for results; a new one under outputs/ if null
seed: 0               # of the first split, and of the method fitted to it
repeats: null         # splits, with seeds from `seed` up; if null, every fold, or one random split
budget: null          # the most candidates that any method may try in tuning; if null, each has its own
focal: null           # a method to test against each of the others; if null, every pair is tested
ranking: true         # score top-10 lists too, beside the baseline most_rated, where the data suit them
threads: null         # for each fit; if null, the job's cores, OMP_NUM_THREADS, or a share under a launcher
store: null           # finished results; OUTPUT/store, or outputs/store, if null
fresh: false          # compute again what the store already has
skip_missing: false   # skip a data set that cannot be read, instead of stopping
title: Matrix completion benchmark
datasets: []          # used when no dataset= is named; MovieLens if empty
methods:              # used when no method= is named, where they suit the data; the baselines always run
  [trace, weighted, smoothed, max, localmax, adaptive, lowrank, bayes,
   onebit_trace, onebit_max, onebit_penalized, onebit_localmax]

sweep: null
method: {}
dataset: {}
studies: {}

hydra:
  output_subdir: null

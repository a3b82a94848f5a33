# @package _global_
# How few noiseless entries each listed method needs for exact recovery, beside the published thresholds; minutes
title: Exact recovery
methods: [lowrank]
repeats: 15
studies:
  phase:
    _target_: mcbench.bench.studies.papers.phase.Phase
    rows: 1000
    cols: 1000
    rank: 5
    tolerance: 1.0e-4   # the relative error under which a matrix counts as recovered
    conditions: [10, 1.0e+5]
    # Samples for each degree of freedom, s / (rank (rows + cols - rank))
    oversampling: [1.1, 1.2, 1.3, 1.4, 1.5, 1.6, 1.7, 1.8, 1.9, 2.0, 2.2, 2.5, 3.0, 4.0]
    give_rank: true     # a method with a `rank` argument gets the true rank, unless its config sets one

# @package _global_
# The error rates that the two papers prove, with negative controls; about 3 minutes
title: Rate checks
methods: []
studies:
  onebit:
    _target_: mcbench.bench.studies.rates.onebit.OneBitRates
    # The defaults of Criteria, for all four studies. Changing them, or a regime, to suit a result voids the check.
    criteria: {}
    seeds: 6
    amplitude: 1.0
    gamma: 1.25
    penalty: 0.9
    matrices: [[80, 80, 2], [80, 80, 4], [160, 160, 2], [180, 60, 3]]   # rows, columns, rank
    # x = s / (rank (n + m)). Every x is drawn, and those from `start` on are judged.
    constrained: {x: [10, 20, 40, 80, 160], start: 20}
    penalized: {x: [20, 80, 320, 640, 1280], start: 320}
    margin: {x: [5, 10, 14, 20, 28, 40], start: 10}
  logarithm:
    _target_: mcbench.bench.studies.rates.logarithm.LogFactor
    criteria: ${studies.onebit.criteria}
    seeds: 12
    amplitude: ${studies.onebit.amplitude}
    gamma: ${studies.onebit.gamma}
    penalty: ${studies.onebit.penalty}
    sizes: [100, 200, 400, 800, 1600]
    rank: 2
    x: 160
    margin_x: 10
  localmax:
    _target_: mcbench.bench.studies.rates.localmax.LocalMaxRates
    criteria: ${studies.onebit.criteria}
    seeds: 6
    noise: 1.0
    matrices: [[60, 60, 2], [60, 60, 4], [120, 120, 2], [180, 90, 3]]
    regime: {x: [0.25, 1, 4, 8, 16, 32, 64], start: 4}
  sizes:
    _target_: mcbench.bench.studies.rates.localmax.LocalMaxSizes
    criteria: ${studies.onebit.criteria}
    seeds: 6
    noise: ${studies.localmax.noise}
    sizes: [200, 400, 800, 1600]
    rank: 2
    x: 8
    width: 96

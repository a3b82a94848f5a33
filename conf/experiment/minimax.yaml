# @package _global_
# Whether each listed method's worst error over a max-norm ball falls at the minimax rate; minutes
title: The minimax rate
methods:
  - {name: onebit_max, radius: 2.0, gamma: .inf, offsets: none, rank: auto, label: onebit_max told R}
  - {name: max, radius: 2.0, offsets: none, rank: auto, label: max told R}
  - trace
  - lowrank
repeats: 4
studies:
  minimax:
    _target_: mcbench.bench.studies.rates.minimax.Minimax
    criteria: {}   # those of the other rate checks: the slope may be 0.15 from -1/2
    rows: 400
    cols: 400
    radius: 2.0
    noise: 2.0     # labels then have the standard logistic link
    # The hardest rank is about radius / noise * sqrt(size / (rows + cols)): here from 3 to 13.
    ranks: [1, 2, 4, 8, 16, 32]
    sizes: [8000, 16000, 32000, 64000, 128000]

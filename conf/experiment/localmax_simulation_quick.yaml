# @package _global_
# The local max paper's simulation with two sizes, a coarse grid and 10 trials: 10,000 fits
title: The local max paper's simulation, in short
methods: []
studies:
  simulation: {_target_: mcbench.bench.studies.papers.simulation.Simulation, sizes: [30, 60], steps: 4, trials: 10}

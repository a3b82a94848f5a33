# @package _global_
# The local max paper's simulation on its full grid of 484,000 fits
title: The local max paper's simulation
methods: []
studies:
  simulation: {_target_: mcbench.bench.studies.papers.simulation.Simulation}

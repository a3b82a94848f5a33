# @package _global_
# Davenport and others' noise sweep, for both constrained 1-bit estimators
title: 1-bit recovery against noise
methods: []
studies:
  noise: {_target_: mcbench.bench.studies.papers.noise.NoiseSweep}

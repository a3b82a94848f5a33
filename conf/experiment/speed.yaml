# @package _global_
# Timed races against the installed peers, and the solver's own costs
title: mcbench beside its peers
methods: []
threads: 2   # the targets are set for two
studies:
  speed: {_target_: mcbench.bench.studies.speed.study.Speed}

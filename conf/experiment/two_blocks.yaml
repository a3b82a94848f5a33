# @package _global_
# Salakhutdinov and Srebro's example of uneven sampling
title: Two blocks
methods: []
studies:
  blocks: {_target_: mcbench.bench.studies.papers.blocks.TwoBlocks}

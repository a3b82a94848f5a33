# @package _global_
# Davenport and others' MovieLens-100K table, tuned on validation, beside the offsets baseline
title: 1-bit ratings
methods: []
studies:
  signs: {_target_: mcbench.bench.studies.papers.signs.Signs}

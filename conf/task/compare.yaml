# Compare methods on held-out data and write a report (the default)
_target_: mcbench.bench.comparison.compare.Compare

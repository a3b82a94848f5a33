# Rebuild a report from its stored results, or merge several, without fitting
_target_: mcbench.bench.comparison.publish.Rebuild

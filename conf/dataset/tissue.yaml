# The expression of 500 genes in 189 samples; no download
_target_: mcbench.datasets.bundled.Bundled
name: tissue
table: tissue
threshold: null
split: random
test_fraction: 0.2
folds: 5

# 777 colleges by 17 statistics in mixed units; no download
_target_: mcbench.datasets.bundled.Bundled
name: college
table: college
threshold: null
split: random
test_fraction: 0.2
folds: 5

# Cigarette sales in 46 states over 30 years, a panel whose late years are hidden for some; no download
_target_: mcbench.datasets.bundled.Bundled
name: cigar
table: cigar
threshold: null
split: block
test_fraction: 0.2
folds: 5

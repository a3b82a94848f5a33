# Douban, 3,000 x 3,000 ratings, with the split of Monti, Bronstein and Bresson
_target_: mcbench.datasets.named.Named
name: douban
path: null
url: null
threshold: null
split: official
test_fraction: 0.2
folds: 5

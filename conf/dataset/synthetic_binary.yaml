# Labels from a low-rank matrix through a logistic link
_target_: mcbench.datasets.synthetic.Synthetic
name: synthetic_binary
rows: 300
cols: 200
rank: 2
size: 30000
scale: 2.0
noise: 1.0
link: logistic
sampling: uniform
seed: null            # if null, each repeat draws the data afresh
threshold: null
split: random
test_fraction: 0.2
folds: 5

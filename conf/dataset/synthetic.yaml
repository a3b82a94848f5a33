# A noisy low-rank matrix, sampled uniformly
_target_: mcbench.datasets.synthetic.Synthetic
name: synthetic
rows: 500
cols: 400
rank: 5
size: 30000
noise: 0.5
sampling: uniform
seed: null            # if null, each repeat draws the data afresh
threshold: null
split: random
test_fraction: 0.2
folds: 5

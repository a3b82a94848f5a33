# Fit a method on all the data, and save model.npz
_target_: mcbench.bench.tasks.fit.FitTask
keep_seen: true       # store who rated what, so that task=top can leave it out
holdout: 0.1          # with nothing to tune, a second fit without this share gives the error; null skips it

# List each row's best columns, leaving out what it has seen: task.model=model.npz task.n=10
_target_: mcbench.bench.tasks.top.TopTask
model: null           # if null, the data set is fitted first
n: 10
rows: null            # ids, with commas between; all if null
include_seen: false
min_count: 1          # the fewest training observations that a recommended column has

# Fill in the blanks of a matrix: dataset=file dataset.path=matrix.csv
_target_: mcbench.bench.tasks.fill.FillTask
model: null           # if null, the matrix is fitted first
level: 0.9            # of the intervals, if the model has them; null leaves them out
max_cells: 100000000

# Predict the pairs in a file: task.model=model.npz task.pairs=pairs.csv
_target_: mcbench.bench.tasks.predict.PredictTask
pairs: ???
model: null           # if null, the data set is fitted first
level: 0.9            # of the intervals, if the model has them; null leaves them out
# What is null below is worked out from the file.
row: null             # a column's name, or its number from 1
col: null
header: null
separator: null
encoding: null
sheet: null

# Your own table or matrix: dataset.path=ratings.csv
_target_: mcbench.datasets.file.FileSource
path: null
name: null            # the file's name
threshold: null
split: random         # random, kfold, block or time
test_fraction: 0.2
folds: 5
test_path: null       # a second file to test on, in place of a split
repeats: refuse       # a cell with conflicting values: refuse, last or mean
missing: []           # further texts or numbers that stand for no value
words: null           # words to read as numbers: [never,often,always] for 1, 2, 3, or {bad:-1,good:1}
percent: null         # fraction reads 50% as 0.5; points, the default, as 50
ignore: []            # columns to leave out, by name or by number from 1
value_range: null     # [lowest,highest], to clip predictions to
# What is null below is worked out from the file.
layout: null          # long or wide
row: null             # a column's name, or its number from 1
col: null
value: null
time: null
header: null
row_labels: null      # whether a matrix's first column holds ids
separator: null       # comma, semicolon, tab, pipe, space, or the characters themselves
decimal: null         # point or comma
encoding: null
sheet: null
variable: null        # the matrix to read from a MATLAB or npz file
time_format: null

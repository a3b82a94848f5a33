# Repeat a run from its output folder, and say what differs: task.path=FOLDER
_target_: mcbench.bench.comparison.replay.Replay
path: ???

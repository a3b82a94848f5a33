# Baseline of the top-10 metrics: the columns with the most observations
_target_: mcbench.methods.estimators.most_rated.MostRated

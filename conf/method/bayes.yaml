# The posterior mean of a factor model, with intervals; the most accurate
_target_: mcbench.methods.Bayes

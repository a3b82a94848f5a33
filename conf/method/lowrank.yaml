# Factors of a tuned rank with a tuned ridge; exact recovery of noiseless data
_target_: mcbench.methods.RankConstrained

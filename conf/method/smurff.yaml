# Peer: SMURFF, Bayesian probabilistic matrix factorisation
_target_: mcbench.bench.peers.smurff.Smurff

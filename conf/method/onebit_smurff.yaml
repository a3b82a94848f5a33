# Peer: SMURFF with the probit link
_target_: mcbench.bench.peers.smurff.OneBitSmurff

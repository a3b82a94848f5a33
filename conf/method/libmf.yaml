# Peer: LIBMF, parallel stochastic gradient descent on the values or on the residuals of the offsets
_target_: mcbench.bench.peers.libmf.LibMF

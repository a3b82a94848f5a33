"""The Langevin sampler of the Bayesian estimator, and its priors."""

"""Experiments with a design of their own: the papers' reproductions, the rate checks and the races."""

"""Timed races against the peers, and the solver's own costs: `python -m mcbench.bench.speed`."""

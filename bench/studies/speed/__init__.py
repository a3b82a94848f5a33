"""Timed races against the peers, and the solver's own costs: `python -m bench +experiment=speed`."""

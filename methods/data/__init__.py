"""Observed cells of a matrix: their ids, values and columns."""

"""Folds and the search for a method's parameters. They take a scorer, and know no estimator."""

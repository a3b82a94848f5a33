"""A fitted model, and all that can be done with one. Only folding in uses the solver."""

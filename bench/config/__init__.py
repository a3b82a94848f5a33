"""A run's settings, and the methods and data sets that they select."""

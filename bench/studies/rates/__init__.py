"""Checks of the error rates that the two papers prove, built so that they can fail."""

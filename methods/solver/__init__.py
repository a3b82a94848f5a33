"""The one solver of that problem, with its certificate."""

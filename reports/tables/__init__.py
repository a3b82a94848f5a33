"""The tables of a report, as data. `markup` and `latex` give them a form."""

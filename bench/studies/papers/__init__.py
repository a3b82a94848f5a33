"""Reproductions of published experiments. Published figures are only ever printed: no fit or choice reads them."""

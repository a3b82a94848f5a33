"""Matrices that are not like ratings. Each family draws a table with blanks, and the same table whole."""

import numpy as np


def product(rng, rows, cols, rank):
    return rng.normal(size=(rows, rank)) @ rng.normal(size=(rank, cols)) / np.sqrt(rank)


def effects(rng, rows, cols, row_spread=1.0, col_spread=1.0):
    return row_spread * rng.normal(size=(rows, 1)) + col_spread * rng.normal(size=cols)


def signal(rng, rows, cols, rank):
    return product(rng, rows, cols, rank) + effects(rng, rows, cols)


def scattered(rng, truth, noise=0.3, hidden=0.2):
    whole = truth + noise * rng.normal(size=truth.shape)
    return np.where(rng.random(whole.shape) < hidden, np.nan, whole), whole


def panel(rng, rank=0):
    """Levels and a trend. Two thirds of the rows lack the later half of the columns."""
    truth = effects(rng, 60, 40, 3, 0) + np.linspace(0, 10, 40) + (product(rng, 60, 40, rank) if rank else 0)
    table = truth + 0.3 * rng.normal(size=truth.shape)
    table[20:, 20:] = np.nan
    return table, truth


def in_mixed_units(rng, tables):
    scales = 10 ** rng.uniform(-3, 4, tables[0].shape[1])
    levels = scales * rng.uniform(0, 20, len(scales))
    return tuple(table * scales + levels for table in tables)


def with_a_copy(rng):
    """Two wide columns that tell each other exactly, and never lack together, beside narrow ones with noise."""
    table, whole = scattered(rng, product(rng, 80, 6, 1))
    wide = 1e7 * rng.normal(size=(80, 1)) * [1, -2]
    return np.c_[wide, table], np.c_[wide, whole]


FAMILIES = {
    "dense": lambda rng: scattered(rng, signal(rng, 40, 30, 4), hidden=0.05),
    "narrow": lambda rng: scattered(rng, signal(rng, 150, 3, 1)),
    "tall": lambda rng: scattered(rng, signal(rng, 600, 10, 2), hidden=0.5),
    "flat": lambda rng: scattered(rng, signal(rng, 5, 150, 2)),
    "tiny": lambda rng: scattered(rng, signal(rng, 8, 5, 1)),
    "tiny, with column effects alone": lambda rng: scattered(rng, effects(rng, 8, 5, 0, 3), noise=1),
    "noiseless": lambda rng: scattered(rng, product(rng, 40, 30, 2), noise=0, hidden=0.3),
    "noise alone": lambda rng: scattered(rng, np.zeros((40, 30)), noise=1),
    "high rank": lambda rng: scattered(rng, product(rng, 100, 100, 36), noise=0.05, hidden=0.1),
    "missing block": lambda rng: panel(rng, rank=2),
    "mixed units": lambda rng: in_mixed_units(rng, scattered(rng, product(rng, 80, 8, 2))),
    "mixed units, noiseless": lambda rng: in_mixed_units(rng, scattered(rng, product(rng, 80, 8, 1), noise=0)),
    "mixed units, one given twice": with_a_copy,
    "mixed units of noise": lambda rng: in_mixed_units(rng, scattered(rng, np.zeros((80, 8)), noise=1)),
    "repeats": lambda rng: scattered(rng, signal(rng, 40, 30, 2), noise=1.5, hidden=0.6),
    "heavy tails": lambda rng: scattered(rng, signal(rng, 60, 30, 2) + rng.standard_t(2, (60, 30))),
    "outliers": lambda rng: scattered(rng, signal(rng, 60, 30, 2) + 100 * (rng.random((60, 30)) < 0.002)),
    "large mean": lambda rng: scattered(rng, product(rng, 40, 30, 2) + 1e9),
    "large column means": lambda rng: scattered(rng, product(rng, 80, 10, 3) + effects(rng, 80, 10, 0, 1e4)),
}

"""Alternating least squares: the mean, plus a product of two factors under a ridge."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array


@dataclass(frozen=True)
class Model:
    mean: float
    left: pd.DataFrame
    right: pd.DataFrame

    def predict(self, rows, cols):
        left, right = self.left.reindex(rows, fill_value=0), self.right.reindex(cols, fill_value=0)
        return self.mean + (left.to_numpy() * right.to_numpy()).sum(axis=1)


@dataclass(frozen=True, kw_only=True)
class ALS:
    rank: int = 5
    ridge: float = 1.0
    sweeps: int = 10
    center: bool = True
    seed: int = 0
    binary = False

    def fit(self, train):
        mean, cells = train.values.mean() * self.center, (train.row_codes, train.col_codes)
        values, seen = (csr_array((x, cells), train.shape) for x in (train.values - mean, np.ones(len(train))))
        right = np.random.default_rng(self.seed).normal(size=(train.shape[1], self.rank))
        for _ in range(self.sweeps):
            left = self.solve(values, seen, right)
            right = self.solve(values.T, seen.T, left)
        return Model(mean, pd.DataFrame(left, train.row_ids), pd.DataFrame(right, train.col_ids))

    def solve(self, values, seen, other):
        outer = (other[:, :, None] * other[:, None, :]).reshape(len(other), -1)
        grams = (seen @ outer).reshape(-1, self.rank, self.rank) + self.ridge * np.eye(self.rank)
        return np.linalg.solve(grams, (values @ other)[:, :, None])[:, :, 0]

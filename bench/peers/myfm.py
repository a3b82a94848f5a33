"""myFM (Tomoki Ohtsuki): Bayesian matrix factorisation by Gibbs sampling, on one thread."""

import io
from contextlib import redirect_stderr
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix, diags, eye, hstack
from scipy.special import ndtr

from ...methods import Observations
from ...methods.kernels.arrays import Array
from ...methods.support.checks import Count
from ...methods.support.errors import InputError
from .base import Entries, Peer, Settings, spread_of
from .factors import Samples, Triples, log_odds

MOST_LEVELS = 20
"""Values count as ordered levels if there are at most so many distinct ones."""


def features(own: Array, other: Array, shape: tuple[int, int], implicit: bool) -> csr_matrix:
    """Describe each row, given the rows (`own`) and columns (`other`) of the observed cells; or each column likewise.

    A row has a 1 for itself. With `implicit` it also has `1 / sqrt(count)` for each column in which it is observed,
    as in SVD++. One more line at the end is empty, and stands for a row without data.
    """
    described = eye(shape[0] + 1, shape[0])
    if not implicit:
        return csr_matrix(described)
    pattern = csr_matrix((np.ones(len(own)), (own, other)), shape=(shape[0] + 1, shape[1]))
    pattern.data[:] = 1.0  # the observations of a repeated cell were added up
    counts = np.maximum(np.diff(pattern.indptr), 1)
    return csr_matrix(hstack([described, diags(counts**-0.5) @ pattern]))


def _collapsed(described: csr_matrix, squared: csr_matrix, weights: Array, vectors: Array) -> tuple[Array, Array]:
    """One side of a factorisation machine as factors and offsets. The offsets hold the side's own pairwise terms."""
    factors = described @ vectors
    return factors, described @ weights + ((factors**2).sum(axis=1) - squared @ (vectors**2).sum(axis=1)) / 2


@dataclass(frozen=True, kw_only=True)
class MyFM(Peer):
    """It samples its own regularisation, so only its variant is chosen. It averages all `epochs` but the first five.

    With `ordinal`, the values are ordered levels under a probit link, and a prediction is the expected value. With
    `implicit`, each row and column is also described by which of its cells are observed.
    """

    rank: Count = 32
    epochs: Count | None = 200
    ordinal: bool | None = None
    implicit: bool | None = None

    module = package = "myfm"

    def variants(self, train: Observations) -> list[Settings]:
        has_levels = not self.binary and 2 <= len(np.unique(train.values)) <= MOST_LEVELS
        if self.ordinal and not has_levels:
            raise InputError(f"ordinal=true is for myfm on values that have 2 to {MOST_LEVELS} distinct levels")
        choices = product((False, True), (False, True) if has_levels else (False,))
        return [{"ordinal": ordinal, "implicit": implicit, "epochs": 200} for implicit, ordinal in choices]

    def solve(self, train: Triples, settings: Settings) -> Entries:
        from myfm import MyFMClassifier, MyFMOrderedProbit, MyFMRegressor

        if self.binary:
            left, right, _ = self._draws(MyFMClassifier, train, train.values > 0, settings)
            return log_odds(Samples(left=left, right=right, link=lambda _, scores: ndtr(scores)))
        if settings["ordinal"]:
            levels, classes = np.unique(train.values, return_inverse=True)
            if len(levels) == 1:  # holding data out can leave one level, on which myFM crashes the process
                return lambda rows, _: np.full(len(rows), levels[0])
            left, right, cuts = self._draws(MyFMOrderedProbit, train, classes, settings)

            def expected(draw: int, scores: Array) -> Array:
                return np.asarray(levels[0] + np.diff(levels) @ ndtr(scores - cuts[draw][0][:, None]))

            return Samples(left=left, right=right, link=expected)
        # Its priors assume values of about unit scale.
        mean, spread = float(train.values.mean()), spread_of(train.values)
        left, right, _ = self._draws(MyFMRegressor, train, (train.values - mean) / spread, settings)
        return Samples(left=left, right=right, link=lambda _, scores: mean + spread * scores)

    def _draws(self, kind: Any, train: Triples, targets: Array, settings: Settings) -> tuple[list[Any], ...]:
        """The rows' factors, the columns' and the cut points of each sweep that myFM would keep.

        Its own predictions go through every feature for every sample, which is too slow for top-10 lists.
        """
        from myfm import RelationBlock

        (n, m), implicit, epochs = train.shape, bool(settings["implicit"]), int(settings["epochs"])
        sides = features(train.rows, train.cols, (n, m), implicit), features(train.cols, train.rows, (m, n), implicit)
        squares: list[csr_matrix] = [side.power(2) for side in sides]
        split = sides[0].shape[1]
        left, right, cuts = [], [], []

        def keep(sweep: int, machine: Any, *_: object) -> tuple[bool, None]:
            if sweep >= min(epochs - 5, 5):
                parts = zip(sides, squares, np.split(machine.w, [split]), np.split(machine.V, [split]), strict=True)
                (rows, row_offsets), (cols, col_offsets) = (_collapsed(*part) for part in parts)
                left.append(np.c_[rows, row_offsets + machine.w0, np.ones(n + 1)].astype(np.float32))
                right.append(np.c_[cols, np.ones(m + 1), col_offsets].astype(np.float32))
                cuts.append([np.array(points) for points in machine.cutpoints])
            return False, None

        with redirect_stderr(io.StringIO()):  # its progress bar has no switch
            kind(rank=self.rank, random_seed=self.seed).fit(
                None,
                targets,
                X_rel=[RelationBlock(at, side) for at, side in zip((train.rows, train.cols), sides, strict=True)],
                n_iter=epochs,
                n_kept_samples=1,
                group_shapes=[n, m, m, n] if implicit else [n, m],
                callback=keep,
            )
        return left, right, cuts


class OneBitMyFM(MyFM):
    """Probit link."""

    binary = True

"""myFM (Tomoki Ohtsuki): Bayesian matrix factorisation by Gibbs sampling, on one thread."""

import io
from contextlib import redirect_stderr
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix, diags, eye, hstack
from scipy.special import logit

from ...methods import Observations
from ...methods.kernels.arrays import Array
from ...methods.support.checks import Count
from ...methods.support.errors import InputError
from .base import Entries, Peer, Settings, spread_of
from .factors import Triples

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
        from myfm import MyFMClassifier, MyFMOrderedProbit, MyFMRegressor, RelationBlock

        (n, m), implicit = train.shape, bool(settings["implicit"])
        sides = features(train.rows, train.cols, (n, m), implicit), features(train.cols, train.rows, (m, n), implicit)

        def blocks(rows: Array, cols: Array) -> list[Any]:
            return [RelationBlock(at % side.shape[0], side) for at, side in zip((rows, cols), sides, strict=True)]

        def sample(kind: Any, targets: Array) -> Any:
            with redirect_stderr(io.StringIO()):  # its progress bar has no switch
                return kind(rank=self.rank, random_seed=self.seed).fit(
                    None,
                    targets,
                    X_rel=blocks(train.rows, train.cols),
                    n_iter=settings["epochs"],
                    group_shapes=[n, m, m, n] if implicit else [n, m],
                )

        workers = self.threads
        if self.binary:
            model = sample(MyFMClassifier, train.values > 0)
            return lambda *cells: logit(model.predict_proba(None, blocks(*cells), workers).clip(1e-12, 1 - 1e-12))
        if settings["ordinal"]:
            levels, classes = np.unique(train.values, return_inverse=True)
            if len(levels) == 1:  # holding data out can leave one level, on which myFM crashes the process
                return lambda rows, _: np.full(len(rows), levels[0])
            model = sample(MyFMOrderedProbit, classes)
            return lambda *cells: model.predict_proba(None, blocks(*cells), workers) @ levels
        # Its priors assume values of about unit scale.
        mean, spread = float(train.values.mean()), spread_of(train.values)
        model = sample(MyFMRegressor, (train.values - mean) / spread)
        return lambda *cells: mean + spread * model.predict(None, blocks(*cells), workers)


class OneBitMyFM(MyFM):
    """Probit link."""

    binary = True

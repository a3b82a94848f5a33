"""cmfrec (David Cortes): alternating least squares by conjugate gradient, in float32."""

from dataclasses import dataclass
from importlib import import_module
from itertools import product
from typing import Any
from unittest.mock import patch

import numpy as np
from scipy.sparse import coo_array

from ...methods import Observations
from ...methods.support.checks import Count, NonNegative
from ...methods.support.threads import default_threads, serial_blas
from .base import Entries, Peer, Settings, spread_of
from .factors import Factors, Triples


def factorize(train: Triples, *, offsets: bool, threads: int | None, **options: Any) -> Factors:
    """`options` are those of `cmfrec.CMF`."""
    from cmfrec import CMF

    model = CMF(
        user_bias=offsets,
        item_bias=offsets,
        use_cg=True,
        use_float=True,
        finalize_chol=False,
        precompute_for_predictions=False,
        nthreads=threads or default_threads(),
        **options,
    )
    matrix = coo_array((train.values.astype(np.float32), (train.rows, train.cols)), shape=train.shape)
    # In every sweep cmfrec has threadpoolctl scan all loaded libraries, which doubles its time on small data.
    # It carries on if that fails, so take the module away and set the limit that it wants once.
    with serial_blas(), patch.object(import_module("cmfrec.wrapper_float"), "threadpoolctl", None):
        model.fit(matrix)
    row_offsets, col_offsets = (model.user_bias_, model.item_bias_) if offsets else (None, None)
    return Factors(
        left=model.A_, right=model.B_, mean=model.glob_mean_, row_offsets=row_offsets, col_offsets=col_offsets
    )


@dataclass(frozen=True, kw_only=True)
class Cmfrec(Peer):
    """Factors and offsets, which cmfrec calls biases, under a ridge.

    With `weighted` (its `scale_lam`), a row's ridge is proportional to its number of ratings. The ridges on the biases
    are `row_bias_ratio` and `col_bias_ratio` times `regularization`, which is the ridge on the factors. With `implicit`
    (its `add_implicit_features`), the factors also fit which cells are observed, with the weight `implicit_weight`.
    """

    rank: Count = 50
    regularization: NonNegative | None = None
    epochs: Count | None = 15
    weighted: bool | None = None
    implicit: bool | None = None
    implicit_weight: NonNegative | None = None
    row_bias_ratio: NonNegative | None = None
    col_bias_ratio: NonNegative | None = None
    budget: Count = 72

    module = package = "cmfrec"

    def variants(self, train: Observations) -> list[Settings]:
        spread = spread_of(train.values)
        variants = []
        for implicit, weighted in product((False, True), (True, False)):
            ridge = (0.1 if weighted else 15.0) * spread
            start = {"weighted": weighted, "implicit": implicit, "regularization": ridge}
            if implicit:
                start["implicit_weight"] = 0.5 * spread**2
            # The best ridge on a bias does not grow with the scale of the values, as that on the factors does.
            ratio = (1.0 if weighted else 1 / 3) / spread
            variants.append(start | {"row_bias_ratio": ratio, "col_bias_ratio": ratio, "epochs": 15})
        return variants

    def solve(self, train: Triples, settings: Settings) -> Entries:
        ratios = np.array([settings["row_bias_ratio"], settings["col_bias_ratio"], 1, 1, 1, 1])
        return factorize(
            train,
            offsets=True,
            threads=self.threads,
            k=self.rank,
            lambda_=settings["regularization"] * ratios,
            scale_lam=settings["weighted"],
            add_implicit_features=settings["implicit"],
            w_implicit=settings.get("implicit_weight", 1.0),
            niter=settings["epochs"],
            random_state=self.seed + 1,
        )

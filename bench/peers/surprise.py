"""Surprise's SVD (Nicolas Hug): factors and offsets by stochastic gradient descent, on one thread."""

from dataclasses import dataclass

import numpy as np

from ...methods import Observations
from ...methods.support.checks import Count, NonNegative, Positive
from .base import Entries, Peer, Settings, spread_of
from .factors import Factors, Triples


@dataclass(frozen=True, kw_only=True)
class SurpriseSVD(Peer):
    """Factors and offsets, which Surprise calls biases, under a ridge for each observation.

    The ridges on the biases are `row_bias_ratio` and `col_bias_ratio` times `regularization`, which is the ridge on the
    factors. It is given standardised values, because a fixed `step` diverges on a wide scale.
    """

    rank: Count = 100
    regularization: NonNegative | None = None
    epochs: Count | None = None
    step: Positive | None = 0.01
    row_bias_ratio: NonNegative | None = None
    col_bias_ratio: NonNegative | None = None
    budget: Count = 20

    module, package = "surprise", "scikit-surprise"

    def variants(self, train: Observations) -> list[Settings]:
        return [{"regularization": 0.08, "epochs": 50, "step": 0.01, "row_bias_ratio": 1.0, "col_bias_ratio": 1.0}]

    def solve(self, train: Triples, settings: Settings) -> Entries:
        from surprise import SVD, Trainset

        mean, spread = float(train.values.mean()), spread_of(train.values)
        # Surprise visits ratings in the order given, and descends better when that order is random.
        order = np.random.default_rng(self.seed).permutation(len(train.values))
        values = (train.values[order] - mean) / spread
        by_row: dict[int, list[tuple[int, float]]] = {}
        for row, col, value in zip(
            train.rows[order].tolist(), train.cols[order].tolist(), values.tolist(), strict=True
        ):
            by_row.setdefault(row, []).append((col, value))
        model = SVD(
            n_factors=self.rank,
            n_epochs=settings["epochs"],
            lr_all=settings["step"],
            reg_all=settings["regularization"],
            reg_bu=settings["regularization"] * settings["row_bias_ratio"],
            reg_bi=settings["regularization"] * settings["col_bias_ratio"],
            random_state=self.seed,
        ).fit(Trainset(by_row, {}, *train.shape, len(values), (values.min(), values.max()), {}, {}))
        return Factors(
            left=spread * model.pu,
            right=model.qi,
            mean=mean,
            row_offsets=spread * model.bu,
            col_offsets=spread * model.bi,
        )

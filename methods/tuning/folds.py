"""Holding out parts of the training data, and scoring predictions of them."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..data.columns import ColumnScales
from ..data.observations import Observations
from ..kernels.arrays import Array
from ..objective.losses import Loss
from ..solver.design import Design
from ..solver.solution import entries, total_loss
from ..support.threads import ThreadPool

HOLDOUT = 0.1
"""The usual share to hold out."""

_ENOUGH_HELD_OUT, _USUAL_FOLDS = 5000, 5
"""Small sets are split several times, until this many observations have been held out or the folds run out."""
_LEAST_HELD_OUT, _MOST_FOLDS = 500, 10
"""Tiny sets get more folds still."""

_NEGLIGIBLE = 0.01
"""An error in deviations below which gains hardly count, so that one exact column cannot outweigh the rest."""


def folds(train: Observations, share: float, seed: int) -> list[tuple[Observations, Observations]]:
    """Pairs of a part to fit and a disjoint `share` to score on. A cell's observations stay together."""
    if (total := train.group_count) == 1:
        return [(train, train)]
    size = max(round(share * total), 1)
    usual = min(math.ceil(_ENOUGH_HELD_OUT / size), _USUAL_FOLDS)
    count = min(max(usual, math.ceil(_LEAST_HELD_OUT / size)), _MOST_FOLDS, total // size)
    # A stream of its own: the user's seed may well have drawn their test split too.
    drawn = np.random.default_rng([seed, 1]).choice(total, (count, size), replace=False)
    pairs = []
    for positions in drawn:
        held = np.zeros(total, bool)
        held[positions] = True
        pairs.append(train.divided(held))
    return pairs


@dataclass(frozen=True, kw_only=True, eq=False)
class Errors:
    """What predictions of held-out cells miss by, summed. Those of several folds add up."""

    count: int
    loss: float
    """In the user's units."""
    loss_in_deviations: float = 0.0
    by_column: Array | float = 0.0
    """Each column's count, and its absolute errors in deviations. Only columns that vary have them."""

    @classmethod
    def of(cls, loss: Loss, predictions: Array, held: Observations, scales: ColumnScales) -> Errors:
        """`scales` are those of all the training data."""
        inverses = np.append(scales.inverses, 0.0).take(held.col_codes, mode="clip")
        misses = (predictions - held.values) * inverses
        return cls(
            count=len(held),
            loss=loss.total(predictions, held.values),
            loss_in_deviations=loss.total(misses, np.zeros(len(held))),
            by_column=np.array([np.bincount(held.col_codes, w, held.shape[1]) for w in (inverses > 0, np.abs(misses))]),
        )

    def __add__(self, other: Errors) -> Errors:
        return Errors(**{name: value + getattr(other, name) for name, value in vars(self).items()})

    def log_error(self, loss: Loss) -> float:
        """What decides whether columns are standardised: the sum of two logs, so that gains count as ratios.

        One is the mean over columns of the log of their mean error, which no column's unit can dominate. The other is
        the log of the plain score, which is what matters if the columns do share a unit.
        """
        counts, misses = np.asarray(self.by_column)
        by_column = counts @ np.log(misses / np.maximum(counts, 1) + _NEGLIGIBLE) / max(counts.sum(), 1)
        return float(by_column + np.log(loss.score(self.loss, self.count) + 1e-300))


NO_ERRORS = Errors(count=0, loss=0.0)


@dataclass(frozen=True, kw_only=True, eq=False)
class Fold:
    """A design to fit, and cells to score it on. `scales` are those of all the training data, if they matter."""

    design: Design
    held: Observations
    scales: ColumnScales | None

    def errors(self, x: Array, pool: ThreadPool) -> Errors:
        """Of the solver's point `x`."""
        design, units, held = self.design, self.design.units, self.held
        if self.scales is None:
            return Errors(count=len(held), loss=total_loss(design, x, held, pool) * units.objective)
        predictions = units.mean + units.scale * entries(design, x, held, slice(0, len(held)))
        if design.scales is not None:
            predictions = design.scales.restored(predictions, held.col_codes)
        return Errors.of(units.loss, predictions, held, self.scales)

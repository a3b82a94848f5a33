"""The errors of held-out predictions, in the user's units and in column deviations."""

from dataclasses import dataclass

import numpy as np

from ..data.columns import ColumnScales
from ..data.observations import Observations
from ..kernels.arrays import Array
from ..objective.losses import Loss

_NEGLIGIBLE = 0.01
"""An error in deviations below which gains hardly count, so that one exact column cannot outweigh the rest."""

_WORTH_IT = 0.995
"""Standardising must cut the error to this share. On ratings it can win by less through chance alone."""

_FAR_OFF = 2
"""A column's error is that if it is this many deviations, and this many times what the other model has."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Errors:
    """What predictions of held-out cells miss by, summed. Those of several folds add up."""

    count: int
    loss: float
    """In the user's units."""
    loss_in_deviations: float = 0.0
    by_column: Array | float = 0.0
    """For each column that varies: its count, its absolute errors in deviations, and its count again if telling."""

    @classmethod
    def of(cls, loss: Loss, predictions: Array, held: Observations, scales: ColumnScales) -> Errors:
        """`scales` are those of all the training data."""
        inverses = np.append(scales.inverses, 0.0).take(held.col_codes, mode="clip")
        is_sure = np.append(scales.telling_deviations, 0.0).take(held.col_codes, mode="clip") > 0
        misses = (predictions - held.values) * inverses
        weights = inverses > 0, np.abs(misses), is_sure
        return cls(
            count=len(held),
            loss=loss.total(predictions, held.values),
            loss_in_deviations=loss.total(misses, np.zeros(len(held))),
            by_column=np.array([np.bincount(held.col_codes, w, held.shape[1]) for w in weights]),
        )

    def __add__(self, other: Errors) -> Errors:
        return Errors(**{name: value + getattr(other, name) for name, value in vars(self).items()})

    def score(self, loss: Loss, in_deviations: bool = False) -> float:
        """The RMSE, or the mean loss if that is not squared."""
        return loss.score(self.loss_in_deviations if in_deviations else self.loss, self.count)

    def beats(self, raw: Errors, loss: Loss) -> bool:
        """Whether these errors, of a standardised model, are to be preferred to those of a `raw` one.

        They are if the raw model is far off in some column, and not one whose few values may lie close by chance.
        Otherwise gains count as ratios, in two scores: the geometric mean of the columns' errors, which no unit can
        dominate, and the plain one, which is what matters if the columns do share a unit.
        """
        (counts, own, sure), (_, theirs, _) = np.asarray(self.by_column), np.asarray(raw.by_column)
        expected, by_chance = np.maximum(own, counts), _FAR_OFF * np.log(len(counts))  # in one of that many columns
        if ((theirs > _FAR_OFF * expected) & (theirs > expected + by_chance) & (sure > 1)).any():
            return True
        floor = _NEGLIGIBLE * np.maximum(counts, 1)
        ratio = np.exp(counts @ np.log((own + floor) / (theirs + floor)) / max(counts.sum(), 1))
        return bool(ratio * self.score(loss) < _WORTH_IT * raw.score(loss))


NO_ERRORS = Errors(count=0, loss=0.0)

"""A plug-in's or a peer's model, in the form that the tasks use."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from ...methods import Fit, Observations, Offsets
from ...methods.kernels.arrays import Array
from ...methods.model.ranking import Ranking, eligible
from ..comparison import answers
from ..comparison.answers import Pairs
from ..comparison.evaluation import fit_with_progress
from ..comparison.ranking import BLOCK, best_predicted


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ForeignFit(Fit):
    """Answers as `model` does. The fields of `Fit` are the offsets baseline's, which give the ids and the units.

    The baseline also predicts the pairs that were unseen in training, since a method need not know other ids than
    those it was fitted to. They have no interval. It cannot be saved, and no rows can be folded in.
    """

    model: Any

    @classmethod
    def of(cls, method: Any, name: str, train: Observations) -> ForeignFit:
        """Fit the method. It is asked from one thread, as nothing says that it may be asked from more."""
        baseline = Offsets(loss="logistic" if method.binary else "squared", threads=1).fit(train)
        model = fit_with_progress(method, train.take(np.arange(len(train))))  # a copy, which it is free to alter
        parts: dict[str, Any] = {field.name: getattr(baseline, field.name) for field in fields(baseline)}
        return replace(cls(**parts, model=model), method=name)

    @property
    def has_probabilities(self) -> bool:
        return self.binary and answers.offers_probabilities(self.model)

    def predict_at(self, row_codes: Array, col_codes: Array) -> Array:
        baseline = super().predict_at(row_codes, col_codes)
        return self._asked(lambda pairs: answers.predictions(self.model.predict, pairs), row_codes, col_codes, baseline)

    def probabilities_at(self, row_codes: Array, col_codes: Array) -> Array:
        baseline = self.probabilities(super().predict_at(row_codes, col_codes))
        return self._asked(lambda pairs: answers.probabilities(self.model, pairs), row_codes, col_codes, baseline)

    def interval_at(self, row_codes: Array, col_codes: Array, level: float = answers.LEVEL) -> tuple[Array, Array]:
        blank = np.full((2, len(row_codes)), np.nan)
        low, high = self._asked(lambda pairs: answers.intervals(self.model, pairs, level), row_codes, col_codes, blank)
        return low, high

    def std_at(self, row_codes: Array, col_codes: Array) -> Array:
        blank = np.full(len(row_codes), np.nan)
        return self._asked(lambda pairs: answers.deviations(self.model, pairs), row_codes, col_codes, blank)

    def block_at(self, row_codes: Array, col_codes: Array) -> Array:
        return self.predict_at(*every_pair(row_codes, col_codes)).reshape(len(row_codes), -1)

    def top_n_at(self, n: int, row_codes: Array, min_count: int = 1) -> Ranking:
        cols = np.flatnonzero(eligible(self, min_count))
        return best_predicted(self.predict_at, self.col_ids, cols, self.seen, row_codes, n)

    def _asked(self, ask: Callable[[Pairs], Any], rows: Array, cols: Array, found: Array) -> Array:
        """`found`, with the model's answers in place for the pairs that were seen in training."""
        known = np.flatnonzero(~self.unseen_at(rows, cols))
        for start in range(0, len(known), BLOCK):
            part = known[start : start + BLOCK]
            found[..., part] = ask(Pairs(self.row_ids[rows[part]], self.col_ids[cols[part]]))
        return found


def every_pair(rows: Array, cols: Array) -> tuple[Array, Array]:
    """Each of these rows with each of these columns, row after row."""
    return np.repeat(rows, len(cols)), np.tile(cols, len(rows))


def original(fit: Fit) -> Any:
    """What the method's `fit` returned."""
    return fit.model if isinstance(fit, ForeignFit) else fit

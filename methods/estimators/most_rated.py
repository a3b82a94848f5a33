"""The baseline of top-N lists."""

from dataclasses import dataclass, replace
from typing import Any

from ..model.fit import Diagnostics, Fit
from ..support.progress import Monitor
from .base import LossMethod
from .baselines import Mean
from .docstrings import documented


@documented
@dataclass(frozen=True, kw_only=True)
class MostRated(LossMethod):
    """Every row gets the columns with the most observations, whatever their values.

    Its predictions are those counts. They order the columns, and are no estimates of a value or a margin.

    Objective:
        minimise  nothing: the score of column j is its number of observations

    Example:
        >>> from mcbench.methods import MostRated, Observations
        >>> train = Observations(["ann", "bob", "bob", "cy"], ["tea", "tea", "jam", "ham"], [1, 2, 5, 4])
        >>> MostRated().fit(train).top_n(1, rows=["cy"]).cols.tolist()
        ['tea']
    """

    name = "most_rated"
    ranks_only = True

    def fit(self, train: Any, *, monitor: Monitor | None = None) -> Fit:
        """Count the observations in each column of observations, a matrix or a frame."""
        constant = Mean(loss=self.loss, noise=self.noise, threads=self.threads, seed=self.seed).fit(train)
        counts = constant.col_counts.astype(float)
        return replace(constant, **vars(Diagnostics()), method=self.name, mean=0.0, col_offsets=counts, limits=None)

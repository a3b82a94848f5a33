"""The hard matrices of a max-norm ball, and the error that no method can get under on all of them."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from ....methods.support.checks import Checked, Positive
from ....methods.support.errors import InputError
from ..options import Counts, require_axis
from .sweeps import MOST_CELLS, Side

_DRAWS = 200_000
"""Simulated entries, which give the floor to about 0.3%."""


@dataclass(frozen=True, kw_only=True)
class Ball(Checked):
    """Matrices of max norm at most `radius`, R, seen at each of `sizes` distinct cells.

    For each k in `ranks`, every row is one of k random patterns, up to its sign, with entries of size R / sqrt(k).
    Values have normal noise of deviation `noise`. Labels have the logistic link that is as informative at zero.
    """

    rows: Side
    cols: Side
    radius: Positive
    noise: Positive
    ranks: Counts
    sizes: Counts

    def __post_init__(self) -> None:
        super().__post_init__()
        require_axis("ranks", self.ranks)
        require_axis("sizes", self.sizes)
        shape, cells = f"{self.rows} x {self.cols}", self.rows * self.cols
        if cells > MOST_CELLS:
            raise InputError(f"{shape} is past the limit of {MOST_CELLS:,} cells")
        if self.sizes[-1] > cells:
            raise InputError(f"sizes has {self.sizes[-1]:,}, which is more than the {cells:,} cells of {shape}")
        if self.ranks[-1] > min(self.rows, self.cols):
            raise InputError(f"a {shape} matrix cannot have rank {self.ranks[-1]}")
        least, most = self.critical_rank(self.sizes[0]), self.critical_rank(self.sizes[-1])
        if not self.ranks[0] < least < most < self.ranks[-1]:
            raise InputError(
                f"at these sizes the hardest ranks are about {least:.3g} to {most:.3g}, and ranks must reach past both"
            )

    def critical_rank(self, size: int) -> float:
        """Where R^2 / k, the error of predicting zero, meets k (n + m) noise^2 / size, that of fitting rank k."""
        return self.radius / self.noise * math.sqrt(size / (self.rows + self.cols))

    def options(self, rank: int, size: int, labels: bool) -> dict[str, Any]:
        """Those of the synthetic source for one point."""
        seen = {"link": "logistic", "noise": self.noise / 2} if labels else {"noise": self.noise}
        matrix = {"rows": self.rows, "cols": self.cols, "rank": rank, "factors": "hard", "scale": self.radius}
        return matrix | seen | {"size": size}

    def floor(self, size: int, labels: bool) -> float:
        """A lower bound on any method's expected squared error at its worst rank. It falls as size^-1/2."""
        return max(self.bayes_error(rank, size, labels) for rank in self.ranks)

    def bayes_error(self, rank: int, size: int, labels: bool) -> float:
        """That of the best estimate by one who is told each row's pattern and sign, and lacks only the patterns.

        An entry of a pattern is then a fair sign that is seen some number of times, in the rows that share it.
        """
        rng, entry = np.random.default_rng(0), self.radius / math.sqrt(rank)
        copies = math.ceil(self.rows / rank)
        times = rng.hypergeometric(copies, self.rows * self.cols - copies, size, _DRAWS)
        signal = entry / self.noise
        if labels:
            log_odds = 2 * signal * (2 * rng.binomial(times, expit(2 * signal)) - times)
        else:
            log_odds = 2 * signal * rng.normal(signal * times, np.sqrt(times))
        return float(entry**2 * np.mean(4 * expit(log_odds) * expit(-log_odds)))

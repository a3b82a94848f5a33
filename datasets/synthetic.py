"""Synthetic designs: a true matrix, a way of sampling its cells, and noise."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np

from ..methods.data.observations import Observations
from ..methods.support.checks import Count, NonNegative, Seed, at_least, checked
from ..methods.support.errors import InputError
from .dataset import UNTIMED_SPLITS, About, Contents, Source
from .lowrank import Condition, Factors, LowRank, chunks
from .memory import require_room
from .sampling import MinCount, Sampling
from .truth import Link, Truth


def observe(
    truth: LowRank,
    sampling: Sampling,
    size: int,
    rng: np.random.Generator,
    *,
    noise: float,
    link: str | None = None,
    replace: bool = False,
    min_count: int = 0,
) -> Observations:
    """`size` entries with normal noise or, given a link, as labels -1 and +1. Ids are positions in the true matrix.

    An entry x gets the label +1 with probability f(x / noise), where f is the link's distribution function.
    `replace` and `min_count` are those of `Sampling.draw`.
    """
    if truth.shape != sampling.shape:
        raise InputError(f"the matrix is of shape {truth.shape} and the sampling of shape {sampling.shape}")
    checked("noise", noise, NonNegative)
    draw = rng.logistic if checked("link", link, Link | None) == "logistic" else rng.normal
    rows, cols = sampling.draw(size, rng, replace, min_count)
    values = truth.at(rows, cols)
    for part in chunks(size):
        noisy = values[part] + draw(0, noise, part.stop - part.start)
        values[part] = noisy if link is None else np.where(noisy >= 0, 1.0, -1.0)
    return Observations.from_codes(rows, cols, values, np.arange(truth.shape[0]), np.arange(truth.shape[1]), copy=False)


@dataclass(frozen=True, kw_only=True)
class Synthetic(Source):
    """One draw of a design, fixed by `seed`. With none it is that of seed 0, and a comparison draws for each repeat."""

    name: str = "synthetic"
    rows: Count = 500
    cols: Count = 400
    rank: Count = 5
    size: Annotated[int, at_least(2)] = 30_000
    factors: Factors = "gaussian"
    condition: Condition | None = None
    scale: NonNegative = 1.0
    noise: NonNegative = 0.5
    link: Link | None = None
    sampling: Literal["uniform", "skewed", "two_blocks"] = "uniform"
    skew: NonNegative = 0.8
    block: NonNegative = 0.06
    replace: bool = False
    min_count: MinCount = 0
    seed: Seed | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.condition is not None and self.factors != "gaussian":
            raise InputError(f"condition sets the singular values, which factors={self.factors} does not leave free")

    def splits(self) -> tuple[str, ...]:
        return UNTIMED_SPLITS

    def unused_options(self) -> dict[str, str]:
        needs = {"skew": "skewed", "block": "two_blocks"}
        return super().unused_options() | {
            option: f"it is for dataset.sampling={sampling}, and the sampling is {self.sampling}"
            for option, sampling in needs.items()
            if self.sampling != sampling
        }

    def draw_for(self, seed: int) -> int | None:
        """The folds of one shuffle share a draw, so that each of its observations is tested on once."""
        if self.seed is not None:
            return None
        return seed // self.folds if self.split == "kfold" else seed

    def truth(self) -> LowRank:
        """The true matrix."""
        rng = np.random.default_rng([self.seed or 0, 1])
        matrix = LowRank.draw((self.rows, self.cols), self.rank, rng, self.factors)
        return (matrix if self.condition is None else matrix.conditioned(self.condition)).scaled(self.scale)

    def distribution(self) -> Sampling:
        """The distribution that the cells are drawn from."""
        shape = (self.rows, self.cols)
        if self.sampling == "two_blocks":
            return Sampling.two_blocks(shape, (round(self.block * self.rows), round(self.block * self.cols)))
        return Sampling.skewed(shape, self.skew if self.sampling == "skewed" else 0)

    def read(self) -> Contents:
        # A factor's entry takes about a third of the memory that a rating does.
        require_room(self.size + (self.rows + self.cols) * (self.rank + 4) / 3, "the design")
        rng = np.random.default_rng([self.seed or 0, 2])
        matrix, sampling = self.truth(), self.distribution()
        observations = observe(
            matrix,
            sampling,
            self.size,
            rng,
            noise=self.noise,
            link=self.link,
            replace=self.replace,
            min_count=self.min_count,
        )
        marginals = (sampling.row_marginals, sampling.col_marginals) if self._trains_on_a_product() else None
        noise = f"{self.link} labels with noise scale" if self.link else "normal noise with standard deviation"
        condition = "" if self.condition is None else f", condition number {self.condition:g}"
        note = (
            f"Synthetic: rank {self.rank}{condition}, {noise} {self.noise:g}, "
            f"{self.sampling.replace('_', ' ')} sampling {'with' if self.replace else 'without'} replacement"
        )
        about = About(
            value_range=(-1.0, 1.0) if self.link else None,
            one_unit=True,
            independent_repeats=self.replace,
            truth=Truth(matrix=matrix, noise=self.noise, link=self.link, marginals=marginals),
        )
        return Contents(observations=observations, notes=(note,), about=about)

    def _trains_on_a_product(self) -> bool:
        """Whether a cell's share of a training sample is the product of the distribution's marginals."""
        if self.split == "block" or self.sampling == "two_blocks":
            return False
        return self.sampling == "uniform" or self.skew == 0 or (self.replace and not self.min_count)

"""One chain with its priors: where it starts, how it settles, and what is kept of it."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..kernels.arrays import Array
from ..solver.design import Design
from ..support.threads import ThreadPool
from .asked_cell import with_asked_cell
from .average import Average
from .chain import Chain
from .pattern import Features
from .priors import Noise, SidePrior
from .stiff_rows import StiffRows
from .variances import Variances

_START = 0.3
"""The variance of the product of the random factors that a chain starts from, where the offsets leave 1."""
_MOVED = 0.85
"""The share of the effects that starts in the factors. With none left, the offsets' prior would collapse."""
_ROOM_FOR_SCALES = 8
"""The least rank that can spare two directions for that."""
_RAMP = 24
"""Steps over which the step size grows to its full length."""
_STILL_FALLING, _LONGEST_BURN_IN = 0.7, 12
"""The burn-in is repeated while it cuts the noise's variance to this share, at most this many times."""
_REVIVED = 0.5
"""The strength that a dead direction is given again, over the strongest that noise alone could make."""
_TOO_HOT, _BURNING = 1.3, 30.0
"""A chain has diverged if its mean squared velocity is over the first while it is averaged, or ever over the second."""
_BETWEEN_EXACT_DRAWS = 16
"""Steps from one draw of the stiff rows to the next."""
_WINDOWS, _SHORTEST_WINDOW = 32, 16
"""Stretches of the chain whose means are multiplied out. Each must be too short for the factors to turn."""
_SCARCE = {False: 25, True: 100}
"""With fewer values, or labels, for each row and column, the priors matter more, and are drawn twice as often."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Target:
    """What a chain samples, in a unit that is `scale` times the data's. Pairs are for the long and the short side."""

    design: Design
    scale: float
    effects: list[Array]
    """Of the additive model. Values, but not labels, have had them taken off."""
    variances: Array
    """About those of the offsets."""
    features: list[Features]


@dataclass(frozen=True, kw_only=True, eq=False)
class Posterior:
    """In the data's units and the design's order. Each side has a last row for the ids with no observations."""

    sides: list[Array]
    """The offsets, and then the factors."""
    rank: int
    """The chain's, which the factors of its mean can exceed."""
    variances: list[Array]
    """See `Variances.sides`."""
    blur: float
    """See `Variances.blur`."""
    features: list[Features]
    shares: list[Array]
    """See `SidePrior.shares`."""


class Diverged(ArithmeticError):
    """The steps were too long for this posterior."""


class Run:
    """Alternates Langevin steps of one `size` with draws of the priors. `count` is told of the steps."""

    def __init__(
        self,
        target: Target,
        rank: int,
        size: float,
        rng: np.random.Generator,
        pool: ThreadPool,
        count: Callable[[int], None],
    ) -> None:
        self.target, self.size, self.count, self.steps = target, size, count, 0
        self.chain = chain = Chain(target.design, rank, pool, rng)
        self.stiff_rows = StiffRows(chain)
        self.shifts = [effects * (not target.design.loss.binary) for effects in target.effects]
        scarce = len(target.design.train) < _SCARCE[target.design.loss.binary] * len(chain.x)
        self.between_draws = 4 if scarce else 8
        variance = math.sqrt(_START / rank)
        chain.seed(0, rank * variance, rng)
        self.priors = [
            SidePrior(chain, side, target.features[side], self.shifts[side], np.r_[offsets, [variance] * rank])
            for side, offsets in enumerate(target.variances)
        ]
        for side in (0, 1) if rank >= _ROOM_FOR_SCALES else ():
            self._seed_scales(side)
        chain.each(SidePrior.draw, self.priors)
        self.noise = None if target.design.loss.binary else Noise(chain)

    def settle(self, steps: int) -> None:
        """Burn in, for longer if the noise is still falling. After it, nothing adapts that the model does not hold."""
        self._burn_in(steps)
        if self.noise and self.noise.levels_wait:
            self.noise.levels_wait = False
            self._burn_in(steps // 2)

    def _burn_in(self, steps: int) -> None:
        """Repeat `steps`, in four quarters, for as long as the noise falls."""
        variances = []
        for repeat in range(_LONGEST_BURN_IN):
            is_first = not self.steps
            for quarter in range(4):
                variances.append(self._variance)
                for prior in self.priors:
                    prior.scale_to(self._variance)
                if quarter in (1, 2) or not (quarter or is_first):
                    self._separate(revive=not quarter)
                self._advance(steps // 4)
            # The first quarter of a chain says nothing. A fall that has lasted is judged over two repeats, since the
            # draws of a slowly falling noise wander.
            quarters_back = 3 if is_first else 4 if repeat < 2 else 8
            if self._variance > _STILL_FALLING * variances[-quarters_back]:
                return

    def strengths(self) -> Array:
        """Of the directions, apart from what offsets could do, over the strongest that noise alone could make."""
        return self.chain.strengths() / self._noise_strength

    def average(self, steps: int, rank: int) -> Posterior:
        """Go on for these steps, and give the `rank` strongest directions of what they average to."""
        chain, scale, features, heat = self.chain, self.target.scale, self.target.features, 0.0
        average, variances = Average(chain, rank, precise=self._variance < 1e-2), Variances(chain)
        shares, windows = [0 * prior.shares for prior in self.priors], min(max(steps // _SHORTEST_WINDOW, 2), _WINDOWS)
        chain.recent_mean()
        for length in np.diff(np.linspace(0, steps / self.between_draws, windows + 1).round()):
            heat += self._advance(int(length) * self.between_draws) / windows
            unseen = [prior.unseen for prior in self.priors]
            average.add(self.stiff_rows.centred(chain.recent_mean()), unseen)
            variances.add(unseen, self.stiff_rows.variances)
            shares = [total + prior.shares / windows for total, prior in zip(shares, self.priors, strict=True)]
        if heat > _TOO_HOT:
            raise Diverged
        blur = variances.blur(spreads := variances.sides())
        sides = average.cut(with_asked_cell(average.sides(), self.priors, shares, spreads))
        for side, spread, shift in zip(sides, spreads, self.shifts, strict=True):
            side[:-1, 0] += shift
            side *= np.r_[scale, [math.sqrt(scale)] * (side.shape[1] - 1)]
            spread *= scale**2, 1, scale * bool(self.noise)
        return Posterior(sides=sides, rank=chain.rank, variances=spreads, blur=blur, features=features, shares=shares)

    @property
    def _variance(self) -> float:
        """Of the noise, or for labels the like."""
        return self.noise.variance if self.noise else 1 / self.chain.design.loss.curvature

    @property
    def _noise_strength(self) -> float:
        return math.sqrt(self._variance * len(self.chain.x) / len(self.target.design.train))

    def _separate(self, revive: bool) -> None:
        """Turn to the product's singular directions, so that each precision has one of them to itself.

        From a random start every column holds some of every direction, and would take long to shed it. A direction that
        died while the noise was high would take as long to come back, so it can be `revive`d.
        """
        chain, least = self.chain, _REVIVED * self._noise_strength
        if (dead := int(np.count_nonzero(chain.balance() < least))) and revive:
            chain.seed(chain.rank - dead, least * chain.rank, chain.rng)
        chain.each(SidePrior.draw, self.priors)
        chain.precondition()

    def _seed_scales(self, side: int) -> None:
        """Start one direction as this side's effects, times a scale of about 1 for each row of the other side.

        Some raters spread their marks widely and some hardly at all. On sparse data a chain does not find that alone.
        """
        chain, effects = self.chain, self.target.effects[side]
        rows, others = chain.sides[side], chain.sides[1 - side]
        if spread := float(effects.std()):
            size = math.sqrt(min(_MOVED * spread, 1))
            chain.factors[rows, side] = effects * size / spread
            chain.factors[others, side] = size * chain.rng.normal(1, 0.3, others.stop - others.start)
            chain.x[rows, side] = effects * (1 - size**2 / spread) - self.shifts[side]

    def _advance(self, steps: int) -> float:
        """Gives the mean squared velocity."""
        chain, heat, rounds = self.chain, 0.0, max(round(steps / self.between_draws), 1)
        for _ in range(rounds):
            # Priors that rest on few rows jump about, and the preconditioner has to follow them.
            if self.steps < 32 or self.steps % (16 if self.steps < 100 else 32) == 0 or chain.design.short < 50:
                chain.precondition()
            if self.steps > _RAMP and self.steps % _BETWEEN_EXACT_DRAWS == 0:
                self.stiff_rows.draw()
            self.steps += self.between_draws
            latest = chain.run(self.between_draws, self.size * min(self.steps / _RAMP, 1))
            if not (latest < _BURNING and np.abs(chain.x[:: len(chain.x) // 64 + 1]).max() < 1e8):
                raise Diverged
            heat += latest / rounds
            draws = [prior.draw for prior in self.priors]
            chain.each(lambda draw: draw(), [*draws, self.noise.draw] if self.noise and self.steps % 8 == 0 else draws)
        self.count(rounds * self.between_draws)
        return heat

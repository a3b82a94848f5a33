"""The sampler's outer loop: where to start, how long to settle, when to widen, and what to keep."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from ..kernels.arrays import Array
from ..solver.design import Design, Units
from ..solver.effects import Effects
from ..support.progress import Progress
from ..support.threads import ThreadPool
from .average import Average
from .chain import Chain
from .pattern import Features
from .priors import Noise, SidePrior
from .variances import Variances

STEP = 0.45
"""The size of a Langevin step, in conditional standard deviations. From about 0.6, chains on ratings diverge."""
_RAMP = 24
"""Steps over which it grows to that."""
_TOO_HOT, _SHORTER, _ATTEMPTS = 1.3, 0.6, 6
"""A chain whose mean squared velocity is over this has diverged, and is run again with its step times this."""

_BURN_IN = 0.2
"""The share of the steps that is left out."""
_STILL_FALLING, _LONGEST_BURN_IN = 0.7, 12
"""The burn-in is repeated while it cuts the noise's variance to this share, at most this many times."""
_WINDOWS = 32
"""Stretches of the chain whose means are multiplied out. Each must be too short for the factors to turn."""
_START = 0.3
"""The variance of the product of the random factors that a chain starts from, where the offsets leave 1."""
_WEAKEST = 0.01
"""The rate of the gamma priors, relative to the noise. It keeps a direction that has died able to come back."""
_IN_USE = 1.5
"""A direction is clearly in use if it is this many times as strong as one that noise alone could make."""
_PER = 4
_GAP, _OFF, _SEP = 3.0, 0.3, 2


@dataclass(frozen=True, kw_only=True, eq=False)
class Posterior:
    """In the design's units and order. Each side has a last row for the ids with no observations."""

    sides: list[Array]
    """The offsets, and then the factors."""
    variances: list[Array]
    """See `Variances.sides`."""
    features: list[Features]
    shares: list[Array]
    """See `SidePrior.shares`."""
    rank: int
    passes: int


class _Diverged(ArithmeticError):
    pass


class Sampler:
    """Draws from the posterior of one design's matrix, with a prior on up to `features` directions of its pattern.

    The chain works on what the additive model leaves of the values, so that large effects cost it no precision.
    """

    def __init__(self, design: Design, *, features: int, seed: int, pool: ThreadPool) -> None:
        self.seed, self.pool, self.started, self.passes = seed, pool, time.perf_counter(), 0
        train, units, effects = design.train, design.units, Effects.of(design)
        self.design, self.scale, offsets = design, 1.0, tuple(0 * side for side in effects.offsets)
        if not design.loss.binary:
            offsets = effects.offsets
            left = (train.values - units.mean) / units.scale
            left -= offsets[0][train.row_codes]
            left -= offsets[1][train.col_codes]
            self.scale = max(math.sqrt(left @ left / len(left)), math.sqrt(effects.noise))
            self.design = Design(train.with_values(left), Units(loss=design.loss, mean=0.0, scale=self.scale))
        self.shifts = [side[codes] for side, codes in zip(design.oriented(*offsets), design.codes, strict=True)]
        self.effect_variances = [0.5, 0.5] if design.loss.binary else np.array(design.oriented(*effects.variances))
        long, short = design.oriented(train.row_codes, train.col_codes)
        places = design.places[0][long], design.places[1][short] - np.int32(design.long)
        self.pattern: Any = csr_array((np.ones(len(train), np.float32), places), (design.long, design.short))

        def of_side(side: int) -> Features:
            pattern = self.pattern.T if side else self.pattern
            size = min(features, design.short // 4)
            rng = np.random.default_rng([seed, 2, side])
            return Features.of(pattern, size, rng) if features else Features.level(*pattern.shape)

        self.features = pool.map(of_side, (0, 1))

    def sample(self, rank: int, steps: int, *, grow: bool, monitor: Callable[[Progress], None] | None) -> Posterior:
        """Average a chain of about `steps`. It starts again if it diverges, or if it may `grow` and needs to."""
        size, rank = STEP, min(rank, self.design.short)
        while size > STEP * _SHORTER**_ATTEMPTS:
            try:
                run = _Run(self, rank, size, monitor)
                if run.settle(round(steps * _BURN_IN), grow and rank < self.design.short):
                    return run.average(steps - round(steps * _BURN_IN))
                rank = min(2 * rank + 2, self.design.short)
            except _Diverged:
                size *= _SHORTER
        raise ArithmeticError(f"the chain diverged with every step size down to {size / _SHORTER:.2g}")


class _Run:
    """One chain with its priors."""

    def __init__(self, sampler: Sampler, rank: int, size: float, monitor: Callable[[Progress], None] | None) -> None:
        self.sampler, self.size, self.monitor, self.steps = sampler, size, monitor, 0
        self.chain = chain = Chain(sampler.design, rank, sampler.pool, np.random.default_rng([sampler.seed, 3]))
        variance = math.sqrt(_START / rank)
        chain.seed(0, rank * variance, chain.rng)
        self.priors = [
            SidePrior(
                chain, side, features, shift / sampler.scale, np.r_[effects / sampler.scale**2, [variance] * rank]
            )
            for side, (features, shift, effects) in enumerate(
                zip(sampler.features, sampler.shifts, sampler.effect_variances, strict=True)
            )
        ]
        self.noise = None if sampler.design.loss.binary else Noise(chain)

    def settle(self, steps: int, grow: bool) -> bool:
        """Burn in, for longer if the noise is still falling. False if every direction is in use and it may `grow`."""
        chain = self.chain
        for _ in range(_LONGEST_BURN_IN):
            before = math.inf
            for quarter in range(4):
                variance = self._variance
                before = variance if quarter == 2 else before
                for prior in self.priors:
                    prior.rates[:] = _WEAKEST * np.r_[variance, [math.sqrt(variance)] * chain.rank]
                self._advance(steps // 4)
                if quarter < _SEP:
                    strengths = self._separate()
            if grow and strengths[-1] > _IN_USE:
                return False
            if self._variance > _STILL_FALLING * before:
                break
        return True

    def average(self, steps: int) -> Posterior:
        """Go on for these steps, and give what they average to."""
        chain, sampler, heat = self.chain, self.sampler, 0.0
        average = Average(chain, chain.rank, precise=self._variance < 1e-2)
        variances, shares = Variances(chain, sampler.pattern), [0 * prior.shares for prior in self.priors]
        windows = min(_WINDOWS, max(steps // 16, 2))
        chain.recent_mean()
        for _ in range(windows):
            heat += self._advance(steps // windows) / windows
            unseen = [prior.unseen for prior in self.priors]
            average.add(chain.recent_mean(), unseen)
            variances.add(unseen)
            shares = [total + prior.shares / windows for total, prior in zip(shares, self.priors, strict=True)]
        if heat > _TOO_HOT:
            raise _Diverged
        sides, spreads = average.sides(chain.rank), variances.sides()
        for side, spread, shift in zip(sides, spreads, sampler.shifts, strict=True):
            side *= np.r_[sampler.scale, [math.sqrt(sampler.scale)] * chain.rank]
            side[:-1, 0] += shift
            spread *= sampler.scale**2, 1, sampler.scale * bool(self.noise)
        return Posterior(
            sides=sides,
            variances=spreads,
            features=sampler.features,
            shares=shares,
            rank=chain.rank,
            passes=sampler.passes,
        )

    @property
    def _variance(self) -> float:
        """Of the noise, or for labels the like."""
        return self.noise.variance if self.noise else 1 / self.chain.design.loss.curvature

    def _advance(self, steps: int) -> float:
        """Alternate Langevin steps with draws of the priors, and give the mean squared velocity."""
        chain, heat, rounds = self.chain, 0.0, max(round(steps / _PER), 1)
        for _ in range(rounds):
            if self.steps < 32 or self.steps % 16 < _PER or len(chain.x) < 1000:
                chain.precondition()
            self.steps += _PER
            heat += chain.run(_PER, self.size * min(self.steps / _RAMP, 1)) / rounds
            if not (heat < 30 and np.abs(chain.x[:: len(chain.x) // 64 + 1]).max() < 1e8):
                raise _Diverged
            self._draw()
        self.sampler.passes += rounds * _PER
        if self.monitor:
            seconds = time.perf_counter() - self.sampler.started
            self.monitor(Progress(passes=self.sampler.passes, seconds=seconds, objective=math.nan))
        return heat

    def _draw(self) -> None:
        draws = [prior.draw for prior in self.priors] + ([self.noise.draw] if self.noise else [])
        self.chain.each(lambda draw: draw(), draws)

    def _separate(self) -> Array:
        """Turn to the product's singular directions, so that each precision has one of them to itself.

        From a random start, every column holds some of every direction, and the chain would take long to part them.
        """
        chain, strengths = self.chain, self.chain.balance()
        strengths /= math.sqrt(self._variance * len(chain.x) / len(chain.design.train))
        used = np.count_nonzero(strengths > _IN_USE)
        if 0 < used < chain.rank and strengths[used - 1] > _GAP * strengths[used]:
            chain.factors[:, used:] *= _OFF
        self.chain.each(SidePrior.draw, self.priors)
        self.chain.precondition()
        return strengths

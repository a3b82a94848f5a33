"""The sampler's outer loop: what a chain is to sample, at which rank, and with which step."""

import math
import time
from collections.abc import Callable

import numpy as np

from ..kernels.arrays import Array, padded
from ..solver.design import Design, Units
from ..solver.effects import Effects
from ..support.memory import require_memory
from ..support.progress import Progress
from ..support.threads import ThreadPool
from .pattern import features
from .run import Diverged, Posterior, Run, Target

STEP = 0.45
"""The size of a Langevin step, in conditional standard deviations."""
_SHORTER, _ATTEMPTS = 0.6, 8
"""A chain that diverges is run again with its step times this, at most this many times."""
_BURN_IN = 0.2
"""The share of the steps that is left out."""
_BYTES, _MODEL_BYTES = 70, 24
"""That a chain needs for each number in its factors, and its average for each number that it keeps."""

_IN_USE = 1.5
"""A direction is clearly in use if it is this many times as strong as one that noise alone could make."""
_GAP = 3.0
"""The ratio of two neighbouring directions' strengths at which a spectrum has ended."""
_SPARE, _NEARLY_ALL = 2, 0.8
"""The directions that are kept beyond those in use, and the share in use from which there may be more."""


def target(design: Design, directions: int, seed: int, pool: ThreadPool) -> Target:
    """The posterior of a design's matrix, with a prior on up to this many `directions` of its pattern.

    The chain gets what the additive model leaves of the values, so that large effects cost it no precision.
    """
    train, units, effects = design.train, design.units, Effects.of(design)
    scale, variances = 1.0, np.full(2, 0.5)
    if not design.loss.binary:
        left = (train.values - units.mean) / units.scale
        left -= effects.offsets[0][train.row_codes]
        left -= effects.offsets[1][train.col_codes]
        scale = math.sqrt(max(float(left @ left) / len(left), effects.noise))
        variances = np.array(design.oriented(*effects.variances)) / scale**2
        design = Design(train.with_values(left), Units(loss=design.loss, mean=0.0, scale=scale))
    size = min(directions, design.short // 4) if directions else None
    offsets = zip(design.oriented(*effects.offsets), design.codes, strict=True)
    return Target(
        design=design,
        scale=scale,
        effects=[side[codes] / scale for side, codes in offsets],
        variances=variances,
        features=features(design, size, np.random.default_rng([seed, 2]), pool),
    )


def sample(
    target: Target,
    rank: int,
    steps: int,
    *,
    adapt: bool,
    model_rank: int | None,
    seed: int,
    pool: ThreadPool,
    monitor: Callable[[Progress], None] | None = None,
) -> tuple[Posterior, int]:
    """The average of a chain of about `steps`, and the passes that it took in all.

    The chain starts again if it diverges, or if it may `adapt` and its burn-in shows that another rank is wanted.
    Each point of it has other weak directions, so the average keeps twice as many unless `model_rank` is given.
    """
    passes, started = 0, time.perf_counter()

    def count(more: int) -> None:
        nonlocal passes
        passes += more
        if monitor:
            monitor(Progress(passes=passes, seconds=time.perf_counter() - started, objective=math.nan))

    size, rank, burn_in = STEP, min(rank, target.design.short), round(steps * _BURN_IN)
    while size > STEP * _SHORTER**_ATTEMPTS:
        kept = min(model_rank or 2 * rank, target.design.short)
        needed = len(target.design.counts) * (_BYTES * padded(rank + 2) + _MODEL_BYTES * kept)
        require_memory(needed, f"a chain of rank {rank} that keeps {kept}", "give a smaller rank or model_rank")
        try:
            run = Run(target, rank, size, np.random.default_rng([seed, 3]), pool, count)
            run.settle(burn_in)
            wanted = min(_rank_for(run.strengths()), target.design.short) if adapt else rank
            if wanted == rank:
                return run.average(steps - burn_in, kept), passes
            rank, adapt = wanted, wanted > rank
        except Diverged:
            size *= _SHORTER
    raise ArithmeticError(f"the chain diverged with every step size down to {size / _SHORTER:.2g}")


def _rank_for(strengths: Array) -> int:
    """Twice the rank if about all of it is in use. If a few directions stand far above the rest, little more than them.

    The data cannot rule out directions that are weaker than its noise, and they would widen every interval. Real
    spectra fade gradually, so after a wide gap there is taken to be nothing.
    """
    used = int(np.count_nonzero(strengths > _IN_USE))
    if used >= _NEARLY_ALL * len(strengths):
        return 2 * len(strengths) + 2
    return used + _SPARE if used and strengths[used - 1] > _GAP * max(strengths[used], 1) else len(strengths)

"""The norm's weights, and the radius's penalty, as multipliers."""

from .arrays import LANES, Array
from .jit import helper, inlined
from .simd import Vector, clip, lane_numbers, load, magnitude, store, total, where, zeros
from .workspace import ANCHOR, BOX, HIGH, LENGTH, LOW, POINT, STIFFNESS, WEIGHT, Workspace


@inlined
def _field(by_row: Array, field: int, row: int) -> Vector:
    """One field of `LANES` rows. Lanes past a side's end hold other numbers, which the caller masks."""
    return load(by_row, field * by_row.shape[1] + row)


@helper
def _clip_at(by_row: Array, first: int, stop: int, level: float) -> tuple[float, float]:
    """Set r = clip(r0 + sigma (q - level)), and return its sum and how fast that falls with the level."""
    mass = rate = zeros(by_row)
    for i in range(first, stop, LANES):
        real, stiffness = lane_numbers(mass) < stop - i, _field(by_row, STIFFNESS, i)
        free = _field(by_row, ANCHOR, i) + stiffness * (_field(by_row, LENGTH, i) - level)
        weight = clip(free, _field(by_row, LOW, i), _field(by_row, HIGH, i))
        rate += where(real, where(magnitude(weight - free) < 1e-300, stiffness, 0.0), 0.0)
        mass += where(real, weight, 0.0)
        store(by_row, WEIGHT * by_row.shape[1] + i, where(real, weight, _field(by_row, WEIGHT, i)))
    return total(mass), total(rate)


@helper
def _project_on_box(by_row: Array, first: int, stop: int, mass: float, level: float) -> float:
    """Find the level >= 0 at which the weights sum to `mass`, by Newton's method in a bracket, from the last one."""
    below, above = -1.0, -1.0
    for _ in range(200):
        found, rate = _clip_at(by_row, first, stop, level)
        if abs(found - mass) <= 1e-12 * mass or (level == 0 and found < mass):
            break
        below, above = (level, above) if found > mass else (below, level)
        guess = max(level + (found - mass) / rate, 0.0) if rate > 0 else -1.0
        if guess <= below or (above >= 0 and guess >= above):
            guess = 2 * level + 1e-3 if above < 0 else 0.0 if below < 0 else (below + above) / 2
        if guess == level:
            break
        level = guess
    return level


@helper
def _project_on_segment(by_row: Array, first: int, stop: int) -> None:
    along = length = 0.0
    for i in range(first, stop):
        span, stiffness = by_row[HIGH, i] - by_row[LOW, i], by_row[STIFFNESS, i]
        along += span * (by_row[LENGTH, i] + (by_row[ANCHOR, i] - by_row[LOW, i]) / stiffness)
        length += span * span / stiffness
    share = min(max(along / length, 0.0), 1.0) if length > 0 else 0.0
    for i in range(first, stop):
        by_row[WEIGHT, i] = by_row[LOW, i] + share * (by_row[HIGH, i] - by_row[LOW, i])


@helper
def mean_length(by_row: Array, first: int, stop: int) -> float:
    """r . q"""
    sums = zeros(by_row)
    for i in range(first, stop, LANES):
        sums += where(lane_numbers(sums) < stop - i, _field(by_row, WEIGHT, i) * _field(by_row, LENGTH, i), 0.0)
    value: float = total(sums)
    return value


@helper
def _drift(by_row: Array, first: int, stop: int) -> float:
    sums = zeros(by_row)
    for i in range(first, stop, LANES):
        moved = _field(by_row, WEIGHT, i) - _field(by_row, ANCHOR, i)
        sums += where(lane_numbers(sums) < stop - i, moved * moved / _field(by_row, STIFFNESS, i), 0.0)
    value: float = total(sums) / 2
    return value


@helper
def weigh(work: Workspace) -> None:
    """From the rows' lengths, set the weights, the penalty, and the value of the smoothed norm term."""
    settings, multipliers, progress = work.settings[0], work.multipliers[0], work.progress[0]
    by_row = work.by_row
    norm = drift = 0.0
    for index in range(2):
        side = work.sides[index]
        first, stop = (0, settings.long) if index == 0 else (settings.long, by_row.shape[1])
        if side.shape != POINT:
            if side.shape == BOX:
                side.level = _project_on_box(by_row, first, stop, side.mass, side.level)
            else:
                _project_on_segment(by_row, first, stop)
            drift += _drift(by_row, first, stop) / 2
        side.mean_length = mean_length(by_row, first, stop)
        norm += side.mean_length / 2
    if not settings.constrained:
        progress.norm_value, progress.norm_drift = multipliers.penalty * (norm - drift), multipliers.penalty * drift
        progress.objective = progress.data_value + multipliers.penalty * norm
    else:
        excess = norm - drift - settings.radius
        multipliers.penalty = max(0.0, multipliers.penalty_anchor + multipliers.penalty_stiffness * excess)
        moved = (multipliers.penalty - multipliers.penalty_anchor) ** 2 / (2 * multipliers.penalty_stiffness)
        progress.norm_value, progress.norm_drift = (
            multipliers.penalty * excess - moved,
            multipliers.penalty * drift + moved,
        )
        progress.objective = progress.data_value

"""The search of a regularised fit's parameters: a strength that can be any positive number, and ladders of values.

A trial is a fit, so each is placed where a parabola through the scores so far promises a gain.
"""

import math
from dataclasses import dataclass

from .search import FARTHEST, Params, Scorer

_CLEARLY_WORSE, _PATIENCE = 1.003, 3
"""A walk has passed its best once a score is worse by this factor, or this many in a row are no better."""
_DRIFT = 1e-3
"""The share by which the scores of rough fits wander along a flat stretch."""

_NUDGE = math.log(1.12)
"""The step for a strength that may be near its best already."""
_FLAT = 5
"""If a long step changes the score by fewer ties than this, no other is worth a trial."""
_GROWTH = 2.5
"""A step beyond all the trials so far is at most this many times the last."""


@dataclass(frozen=True)
class Ladder:
    """The values of a parameter, in order, and the one to start from."""

    rungs: tuple[float, ...]
    start: float


class Strength:
    """The search along the positive parameter `name`, of which `weaker` times a value regularises less.

    With no name the strength has been given, and candidates stay as they are.
    It works on the logarithms of the parameter and of the score. Their curvature hardly depends on the other
    parameters, so once it is known, two trials are enough to find the lowest point of another line.
    """

    def __init__(self, score: Scorer, name: str | None, weaker: float = 0.5) -> None:
        self.score, self.name, self.weaker = score, name, weaker
        self._curvature = 0.0

    def carried(self, old: Params, new: Params) -> Params:
        """`new` with the strength that means there what it did in `old`."""
        return self.score.carried(old, new, self.name) if self.name else new

    def weakened(self, best: Params) -> Params:
        """Walk from strong regularisation towards weaker, until the score has clearly turned."""
        score, params, misses, has_gained = self.score, best, 0, False
        for _ in range(1, FARTHEST):
            if not self.name or score.is_exact(best) or not score.budget.left:
                break
            score.adopt(best)
            params = params | {self.name: params[self.name] * self.weaker}
            if score(params) > score(best):
                score.reconsider(params, best)
            ratio = score(params) / score(best)
            if ratio < 1 - score.tie and not self._is_drift(best, params):
                best, misses, has_gained = params, 0, True
            elif score.is_trivial(params):
                best = params if ratio < 1 + score.tie else best
            elif (misses := misses + 1) == _PATIENCE or ratio > _CLEARLY_WORSE:
                if not has_gained:  # the scores are flat above, so no parabola would find a dip within this step
                    best = min(best, best | {self.name: best[self.name] * self.weaker**0.5}, key=score)
                break
        return best

    def adjusted(self, params: Params, rival: float = math.inf) -> Params:
        """The candidate with its best strength, or with a rougher one if that could not beat the score `rival`."""
        score, name = self.score, self.name
        if not name or not 0 < score(params) < math.inf:
            return params
        for _ in range(FARTHEST):
            line = self._line(params, name)
            if (least := score(best := min(line, key=score))) == 0 or score.is_exact(best):
                break
            points = [(math.log(at[name] / best[name]), math.log(score(at) / least)) for at in line]
            if not (step := self._step(points, line.index(best), 1 - rival / least)):
                break
            change = score(best | {name: best[name] * math.exp(step)}) / least - 1
            was_noise = abs(step) < _NUDGE and change >= 0
            is_flat = abs(step) > _NUDGE and abs(change) < _FLAT * score.tie and len(line) > 2
            if was_noise or is_flat or math.isinf(change):
                break
        best = min(self._line(params, name), key=score)
        return best if score(best) < score(params) * (1 - score.tie / 2) else params

    def interpolated(self, best: Params) -> Params:
        """The lowest point of the parabola through the best trial and its two neighbours, if both are near."""
        line = self._line(best, self.name) if self.name else []
        if not self.name or best not in line[1:-1] or not self.score(best):
            return best
        near = line[line.index(best) - 1 :][:3]
        (x, y), _, (far_x, far_y) = ((math.log(at[self.name] / best[self.name]), self.score(at)) for at in near)
        before, after = (y - self.score(best)) / -x, (far_y - self.score(best)) / far_x
        if max(-x, far_x) > 2 * _NUDGE or min(before, after) <= 0:
            return best
        return best | {self.name: best[self.name] * math.exp((before * far_x + after * x) / (before + after) / 2)}

    def _line(self, params: Params, name: str) -> list[Params]:
        return [at for at in self.score.along(params, name) if not self._is_drift(params, at)]

    def _is_drift(self, origin: Params, far: Params) -> bool:
        """Whether a much weaker strength gains so little that it may be chance.

        Where the fit nearly interpolates, the score is flat, but a final fit there owes nothing to a warm start, and
        can be far worse than its trial.
        """
        assert self.name
        steps = math.log(far[self.name] / origin[self.name], self.weaker)
        return steps > 1.5 and (1 - _DRIFT) * self.score(origin) < self.score(far) < self.score(origin)

    def _step(self, points: list[tuple[float, float]], lowest: int, behind: float) -> float:
        """Where to try next, from the `lowest` of the points, which is (0, 0). Nowhere if it stays `behind`."""
        if len(points) == 1:
            return _NUDGE
        inside, tie = 0 < lowest < len(points) - 1, self.score.tie
        first = min(max(lowest - 1, 0), max(len(points) - 3, 0))
        (x, y), *far = sorted(points[first : first + 3], key=lambda point: abs(point[0]))[1:]
        curvature = 2 * (far[0][1] / far[0][0] - y / x) / (far[0][0] - x) if far else self._curvature
        if curvature <= 0:  # no lowest point is in sight, so go on for as long as there is a slope
            return -x if not far else -_GROWTH * x if y > tie else 0.0
        slope = y / x - curvature * x / 2
        step, gain = -slope / curvature, slope**2 / curvature / 2
        if abs(step) < abs(x):
            self._curvature = curvature
        if abs(x) > 2 * _NUDGE and y > 4 * tie:  # through distant points, a parabola says little
            step, gain = math.copysign(max(abs(step), _NUDGE), step), max(gain, y / 4) if far else math.inf
        hope = gain * (2 if inside or step * x > 0 else 8)  # beyond the last trial, the line may well be straighter
        return math.copysign(min(abs(step), _GROWTH * abs(x)), step) if gain > tie and hope > behind else 0.0


def settle(score: Scorer, best: Params, ladders: dict[str, Ladder], strength: Strength) -> Params:
    """Climb each ladder in turn, and again if another has moved since."""
    unsettled = list(ladders)
    for _ in range(2 * len(ladders)):
        if not unsettled:
            break
        name = unsettled.pop(0)
        if (climbed := _climb(score, best, name, ladders[name].rungs, strength)) != best:
            best, unsettled = climbed, unsettled + [n for n in ladders if n != name and n not in unsettled]
    return best


def _climb(score: Scorer, origin: Params, name: str, rungs: tuple[float, ...], strength: Strength) -> Params:
    """Along one ladder, each way, while the score falls or has yet to move. Rungs that change nothing are skipped.

    The strength is carried from rung to rung, and adjusted only where that brings no clear gain, and at the end.
    """
    index, is_flat, clearly = rungs.index(origin[name]), True, 1 - score.tie
    for way in (rungs[index + 1 :], rungs[:index][::-1]):
        best, last, is_rough = origin, origin, False
        for rung in way:
            if score.is_same(last, moved := last | {name: rung}):
                continue
            moved = strength.carried(last, moved)
            if score(moved) < clearly * score(best):
                best, is_rough, is_flat = moved, True, False
            elif not (is_flat := is_flat and clearly * score(moved) <= score(origin)):
                if is_rough:
                    best = last = strength.adjusted(best)
                    moved = strength.carried(last, last | {name: rung})
                moved, is_rough = strength.adjusted(moved, rival=score(best)), False
                if score(moved) >= score(last):
                    break
                best = moved if score(moved) < clearly * score(best) else best
            last = moved
        if best != origin:
            return strength.adjusted(best) if is_rough else best
    return origin

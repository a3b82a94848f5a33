"""The values that a `tune:` block allows, as lines for the search to move along."""

import itertools
import math
import typing
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from types import UnionType
from typing import Annotated, Any

from ..support.checks import Finite, checked
from ..support.errors import InputError
from .search import Axis, Params, Scorer, bracket

_PASSES = 12
"""The last of these moves by about 1/4,000 of a range."""
_PROFILED_PASSES = (2, 3)
"""Earlier ones are too coarse to follow a valley, and later ones would take too many steps."""
_LEAST_TRIALS = 6
"""For each variant, if the variants are to race. With fewer, their lists are scanned like any other."""


@dataclass(frozen=True, kw_only=True)
class Range:
    """The numbers from `low` to `high`, ends included, evenly spaced or by their `log`. It is an `Axis`."""

    low: float
    high: float
    log: bool = False
    whole: bool = False
    passes = _PASSES

    @property
    def start(self) -> float:
        """The middle."""
        return self._at(0.5)

    @property
    def extremes(self) -> tuple[Any, ...]:
        """If a method takes these values, it is expected to take them all."""
        return self.low, self.high

    def value(self, position: float) -> Any:
        """The option's value where the search stands."""
        return position

    def is_edge(self, position: float) -> bool:
        """Whether a better value may lie outside."""
        return position in (self.low, self.high)

    def improved(self, score: Scorer, best: Params, name: str, number: int) -> Params:
        """The first pass goes downhill by quarters of the range, and the second tries every quarter, in case the
        score has a plateau or a second dip. Each later one halves the step.
        """
        here, step = best[name], 0.25 * 0.5 ** max(number - 1, 0)

        def at(steps: int) -> Params:
            value = self._at(self._share(here) + steps * step) if steps else here
            if self.whole and abs(value - here) < abs(steps):
                value = min(max(here + steps, self.low), self.high)
            return best | {name: value}

        return at(bracket(lambda steps: score(at(steps)), reach=4 if number == 1 else 1))

    def _share(self, value: float) -> float:
        low, high, value = (math.log(x) if self.log else x for x in (self.low, self.high, value))
        return (value - low) / (high - low)

    def _at(self, share: float) -> float:
        if not 1e-9 < share < 1 - 1e-9:
            return self.low if share < 0.5 else self.high
        value = self.low ** (1 - share) * self.high**share if self.log else self.low * (1 - share) + self.high * share
        return round(value) if self.whole else float(f"{value:.12g}")


@dataclass(frozen=True, kw_only=True)
class Choices:
    """Listed values, which the search knows by position. Numbers are `ordered`, so that neighbours are alike."""

    values: tuple[Any, ...]
    ordered: bool
    passes = _PASSES

    @property
    def start(self) -> int:
        """The middle number, or else the first value."""
        return (len(self.values) - 1) // 2 if self.ordered else 0

    @property
    def extremes(self) -> tuple[Any, ...]:
        """Nothing follows from one value for another."""
        return self.values

    def value(self, position: float) -> Any:
        """The option's value where the search stands."""
        return self.values[int(position)]

    def is_edge(self, position: float) -> bool:
        """Whether it is the least or the greatest of several numbers."""
        return self.ordered and len(self.values) > 1 and position in (0, len(self.values) - 1)

    def improved(self, score: Scorer, best: Params, name: str, number: int) -> Params:
        """Numbers are searched like a range. Of other values, each is tried."""
        if self.ordered and len(self.values) > 1:
            return Range(low=0, high=len(self.values) - 1, whole=True).improved(score, best, name, number)
        return min([best, *(best | {name: position} for position in range(len(self.values)))], key=score)


@dataclass(frozen=True)
class _Profiled:
    """An axis whose steps are coarse, as a rank's are. The next rank may be better only with another ridge, so in some
    passes each value is scored at its own best along the `fine` axes.
    """

    axis: Axis
    fine: Mapping[str, Axis]
    passes = _PASSES

    def improved(self, score: Scorer, best: Params, name: str, number: int) -> Params:
        def adjusted(point: Params) -> Params:
            for other, axis in self.fine.items() if number in _PROFILED_PASSES else ():
                point = axis.improved(score, point, other, number)
            return point

        return adjusted(self.axis.improved(Scorer(lambda point: score(adjusted(point))), best, name, number))


@dataclass(frozen=True)
class Space:
    """The options to tune. Ranges come first, since a list's values compare fairly only once those are about right."""

    axes: dict[str, Range | Choices]

    @classmethod
    def parse(cls, where: str, block: Mapping[str, Any], types: Mapping[str, Any]) -> Space:
        """From a `tune:` block, which error messages call `where`. `types` has the options' annotations."""
        axes = {name: _axis(f"{where}.{name}", node, types.get(name, Any)) for name, node in block.items()}
        return cls(dict(sorted(axes.items(), key=lambda item: isinstance(item[1], Choices))))

    @property
    def start(self) -> Params:
        """The first candidate."""
        return {name: axis.start for name, axis in self.axes.items()}

    def options(self, point: Params) -> dict[str, Any]:
        """The options that a candidate stands for."""
        return {name: self.axes[name].value(position) for name, position in point.items()}

    def extremes(self) -> Iterator[dict[str, Any]]:
        """The options of the start, with each in turn at every listed value, or at each end of its range."""
        start = self.options(self.start)
        return (start | {name: value} for name, axis in self.axes.items() for value in axis.extremes)

    def starts(self, budget: int) -> tuple[list[Params], dict[str, Axis]]:
        """The candidates that race, and the axes that each of them moves along.

        A grid that fits the budget is tried in full. Otherwise unordered choices are variants, each tuned by itself.
        """
        lists = {name: axis for name, axis in self.axes.items() if isinstance(axis, Choices)}
        if len(lists) < len(self.axes) or _size(lists) > budget:
            lists = {name: axis for name, axis in lists.items() if not axis.ordered}
            lists = lists if _size(lists) * _LEAST_TRIALS <= budget else {}
        grid = itertools.product(*(range(len(axis.values)) for axis in lists.values()))
        starts = [self.start | dict(zip(lists, positions, strict=True)) for positions in grid]
        fine = {name: axis for name, axis in self.axes.items() if isinstance(axis, Range) and not axis.whole}
        return starts, {
            name: fine.get(name) or _Profiled(axis, fine) for name, axis in self.axes.items() if name not in lists
        }


def _size(lists: Mapping[str, Choices]) -> int:
    return math.prod(len(axis.values) for axis in lists.values())


def _axis(name: str, node: Any, hint: Any) -> Range | Choices:
    if isinstance(node, list | tuple) and node:
        if all(type(value) in (int, float) for value in node):
            return Choices(values=tuple(sorted(set(node))), ordered=True)
        return Choices(values=tuple({repr(value): value for value in node}.values()), ordered=False)
    if not isinstance(node, Mapping) or node.keys() - {"log"} != {"low", "high"}:
        raise InputError(
            f"{name} must be a list such as [2, 5, 10], or a range such as {{low: 0.01, high: 100, log: true}}, "
            f"not {node!r}"
        )
    kinds = _plain_types(hint)
    whole = float not in kinds and (int in kinds or all(type(node[end]) is int for end in ("low", "high")))
    low, high = (checked(f"{name}.{end}", node[end], int if whole else Finite) for end in ("low", "high"))
    if low >= high:
        raise InputError(f"{name} needs a low below its high, not {low:g} and {high:g}")
    if (log := checked(f"{name}.log", node.get("log", False), bool)) and low <= 0:
        raise InputError(f"{name} is a logarithmic range, so its low must be positive, not {low:g}")
    return Range(low=low, high=high, log=log, whole=whole)


def _plain_types(hint: Any) -> list[Any]:
    """The types in an annotation, without their ranges."""
    origin, parts = typing.get_origin(hint), typing.get_args(hint)
    if origin in (Annotated, typing.Union, UnionType):
        return [kind for part in parts[: 1 if origin is Annotated else None] for kind in _plain_types(part)]
    return [hint]

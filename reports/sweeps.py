"""A sweep as curves: each method's scores along each swept key, and the slopes that fit them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from .comparison import Comparison
from .entry import Entry, mean
from .markup import number, setting
from .names import for_readers, joined, split
from .schema import Value, is_number
from .statistics import Estimate

_STRAIGHT = 0.7


@dataclass(frozen=True, kw_only=True)
class Curve:
    """One method along one key, where the other swept keys of the data have the values in `facet`.

    `stops` holds the position on the axis, and the comparison and entry found there, in the axis's order.
    """

    label: str
    method: str
    facet: str
    stops: tuple[tuple[float, Comparison, Entry], ...]

    def estimates(self, metric: str) -> dict[float, Estimate]:
        """The mean over the seeds at each position that has the metric."""
        found = {x: (point, entry.scores(metric)) for x, point, entry in self.stops}
        return {x: point.over_seeds(scores.values()) for x, (point, scores) in found.items() if scores}

    def straightness(self, metric: str, *, log: bool) -> float:
        """The share of the means' variance that a straight line explains: R squared."""
        points = np.array([(x, estimate.value) for x, estimate in self.estimates(metric).items()])
        x, y = (np.log(points) if log else points).T
        return float(np.corrcoef(x, y)[0, 1] ** 2) if np.ptp(y) else 1.0

    def slope(self, metric: str, *, log: bool) -> Estimate | None:
        """The least-squares slope of the means, on logarithmic axes or not, with a jackknife error over the seeds.

        A seed is left out at every position at once, since its data at one size can be part of that at the next.
        """
        found = {x: scores for x, _, entry in self.stops if (scores := entry.scores(metric))}
        seeds = sorted(set.intersection(*map(set, found.values()))) if len(found) > 1 else []
        x, y = np.array(list(found)), np.array([[scores[seed] for seed in seeds] for scores in found.values()])
        if not seeds or (log and y.min() <= 0):
            return None
        count, total = len(seeds), y.sum(axis=1, keepdims=True)
        means = np.hstack([total / count, (total - y) / (count - 1)]) if count > 1 else y
        whole, *without = np.polyfit(np.log(x), np.log(means), 1)[0] if log else np.polyfit(x, means, 1)[0]
        pseudovalues = [count * whole - (count - 1) * slope for slope in without]
        return replace(self.stops[0][1].over_seeds(pseudovalues), value=float(whole))


@dataclass(frozen=True, kw_only=True)
class Axis:
    """A swept key and the curves along it. Values that are not all numbers have `names`, at positions 0, 1, 2..."""

    key: str
    label: str
    names: tuple[str, ...]
    curves: tuple[Curve, ...]

    @property
    def of_data(self) -> bool:
        """Whether the key is an option of the data set, and not of methods."""
        return _is_of_data(self.key)

    @property
    def log(self) -> bool:
        """Whether the axes are logarithmic, as they are if all the values are positive."""
        return not self.names and all(x > 0 for curve in self.curves for x, _, _ in curve.stops)

    def format(self, slope: float) -> str:
        """A slope as text. That of a power law has two decimals; any other has the units of the axes."""
        return f"{slope:z.2f}" if self.log else number(slope, 2)

    def slope(self, curve: Curve, metric: str) -> Estimate | None:
        """The slope of a curve on these axes, if the key's values have an order."""
        return None if self.names else curve.slope(metric, log=self.log)

    def fair_slope(self, curve: Curve, metric: str) -> Estimate | None:
        """The slope, unless the curve bends too much for it to be quoted alone."""
        slope = self.slope(curve, metric)
        return slope if slope and curve.straightness(metric, log=self.log) >= _STRAIGHT else None


@dataclass(frozen=True, kw_only=True)
class Chapter:
    """One data set: a single comparison, or one for each of the `points` of a sweep over its options."""

    name: str
    points: tuple[Comparison, ...]
    axes: tuple[Axis, ...]
    data_keys: tuple[str, ...]

    @property
    def has_many_points(self) -> bool:
        """Whether an option of the data was swept."""
        return len(self.points) > 1

    @property
    def entries(self) -> list[tuple[Comparison, Entry]]:
        """Each point with each of its methods, which are the rows of most tables."""
        return [(point, entry) for point in self.points for entry in point.entries]

    @property
    def metrics(self) -> tuple[str, ...]:
        """The metrics that are drawn as curves, the most telling first."""
        entries = [entry for point in self.points for entry in point.ranked]
        known = [name for name in ("true_mse", "oracle_ratio") if any(entry.scores(name) for entry in entries)]
        return *known, self.points[0].metric

    def place(self, point: Comparison) -> str:
        """What tells a point from the others, as in "size=4000"."""
        return _describe(point, self.data_keys) or point.name


def chapters(comparisons: Sequence[Comparison]) -> list[Chapter]:
    """The comparisons in their order, with the points of each sweep together."""
    families: dict[tuple[str, str], list[Comparison]] = defaultdict(list)
    for point in comparisons:
        families[point.data.family or point.data.name, point.metric].append(point)
    sweeps = {key: points for key, points in families.items() if _data_keys(points)}
    names = for_readers({family: points[0].data.title for (family, _), points in sweeps.items()})
    found = []
    for key, points in families.items():
        found += [_chapter(names[key[0]], points)] if key in sweeps else [_chapter(p.name, [p]) for p in points]
    return found


def training_size(point: Comparison) -> float:
    """The mean number of training observations."""
    return mean([result.n_train for entry in point.listed for result in entry.finished])


def _swept(entry: Entry) -> dict[str, Value]:
    """The keys that set options. Those such as `seed` and `method` choose what runs, and are no axes."""
    return {key: value for key, value in entry.results[0].swept.items() if "." in key or key == "budget"}


def _values(points: Sequence[Comparison]) -> dict[str, list[Value]]:
    """The values of each key that has more than one."""
    values: dict[str, dict[str, Value]] = defaultdict(dict)
    for entry in (entry for point in points for entry in point.listed):
        for key, value in _swept(entry).items():
            values[key][repr(value)] = value
    return {key: list(found.values()) for key, found in values.items() if len(found) > 1}


def _is_of_data(key: str) -> bool:
    return key.startswith("dataset.")


def _data_keys(points: Sequence[Comparison]) -> list[str]:
    return list(filter(_is_of_data, _values(points)))


def _describe(point: Comparison, keys: Sequence[str]) -> str:
    swept = _swept(point.listed[0])
    return ", ".join(f"{key.partition('.')[2]}={_exact(swept[key])}" for key in keys if key in swept)


def _exact(value: Value) -> str:
    return str(value) if isinstance(value, float) else setting(value)


def _chapter(name: str, points: Sequence[Comparison]) -> Chapter:
    axes = (_axis(points, key, values) for key, values in _values(points).items())
    return Chapter(
        name=name,
        points=tuple(points),
        axes=tuple(axis for axis in axes if axis.curves),
        data_keys=tuple(_data_keys(points)),
    )


def _axis(points: Sequence[Comparison], key: str, values: Sequence[Value]) -> Axis:
    names = () if all(map(is_number, values)) and not key.endswith(".seed") else tuple(map(_exact, values))
    is_size = key == "dataset.size" and not names  # which counts the test set too
    others = [other for other in _data_keys(points) if other != key]
    stops: dict[tuple[str, str, str], dict[float, tuple[Comparison, Entry]]] = defaultdict(dict)
    for point in points:
        for entry in point.listed:
            if key in (swept := _swept(entry)) and entry.label in point.scores:
                x = names.index(_exact(swept[key])) if names else training_size(point) if is_size else swept[key]
                label = entry.label if _is_of_data(key) else _without(entry.label, key.removeprefix("method."))
                stops[_describe(point, others), label, entry.method][float(x or 0)] = point, entry
    curves = (
        Curve(label=label, method=method, facet=facet, stops=tuple((x, *found[x]) for x in sorted(found)))
        for (facet, label, method), found in stops.items()
    )
    return Axis(key=key, label="training observations" if is_size else key, names=names, curves=tuple(curves))


def _without(label: str, option: str) -> str:
    stem, options = split(label)
    return joined(stem, (each for each in options if not each.startswith(f"{option}=")))

"""Figures of a sweep: each metric, and the time, along each swept key."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from ..markup import listing, paragraph
from ..metrics import metric_name, score_label
from ..records import BASELINES
from ..statistics import Estimate
from ..studies import LinePlot, Panel, Series
from ..sweeps import Axis, Chapter, Curve
from .accuracy import in_view

_MOST_PANELS = 12
_SECONDS = "fit_seconds"
_TITLES = {"true_mse": "Error against the truth", "oracle_ratio": "Error over the oracle's", _SECONDS: "Fit time"}
_Y_LABELS = {"true_mse": "true MSE", "oracle_ratio": "true MSE / oracle MSE", _SECONDS: "seconds to fit"}


def sweep_plots(chapter: Chapter) -> Iterator[LinePlot]:
    """For each swept key, a figure for each metric and one for the fit time."""
    for axis in chapter.axes:
        for metric in (*chapter.metrics, _SECONDS):
            yield _plot(chapter, axis, metric)


def _series(label: str, method: str, estimates: dict[float, Estimate], axis: Axis) -> Series:
    intervals = [estimate.interval for estimate in estimates.values()] if any(e.df for e in estimates.values()) else []
    return Series(
        label=label,
        method=method,
        x=tuple(estimates),
        y=tuple(estimate.value for estimate in estimates.values()),
        low=tuple(low for low, _ in intervals),
        high=tuple(high for _, high in intervals),
        style="points" if axis.names else "line",
    )


def _named(curve: Curve, axis: Axis, metric: str, with_slope: bool) -> str:
    slope = axis.fair_slope(curve, metric) if with_slope and metric != "oracle_ratio" else None
    return f"{curve.label}, slope {axis.format(slope.value)}" if slope else curve.label


def _references(curves: list[Curve], axis: Axis, metric: str, shown: set[str], with_slope: bool) -> list[Series]:
    """The oracle, and level lines for the methods that the key does not bear on."""
    longest = max(curves, key=lambda curve: len(curve.stops))
    xs = [x for curve in curves for x, _, _ in curve.stops]
    level = Series(label="oracle", x=(min(xs), max(xs)), y=(1, 1), style="reference")
    found = []
    for entry in () if axis.of_data else longest.stops[0][1].ranked:
        if entry.label in shown and axis.key not in entry.results[0].swept and entry.scores(metric):
            found.append(replace(level, label=entry.label, method=entry.method, y=(entry.mean(metric),) * 2))
    floor = {x: estimate.value for x, estimate in longest.estimates("oracle_mse").items() if estimate.value > 0}
    if metric == "true_mse" and floor:
        label = _named(replace(longest, label="oracle"), axis, "oracle_mse", with_slope and axis.of_data)
        found.insert(0, replace(level, label=label, x=tuple(floor), y=tuple(floor.values())))
    return [level, *found] if metric == "oracle_ratio" else found


def _in_view(chapter: Chapter, metric: str) -> set[str]:
    """The methods that are in view at some point of the sweep, and a baseline if it is at every point."""
    found = Counter((entry.label, entry.method) for point in chapter.points for entry in in_view(point))
    rest = {label for label, method in found if method not in BASELINES}
    steady = {label for (label, _), count in found.items() if count == len(chapter.points)}
    return rest | steady if metric != _SECONDS and rest else rest or {label for label, _ in found}


def _plot(chapter: Chapter, axis: Axis, metric: str) -> LinePlot:
    shown = _in_view(chapter, metric)
    kept = [curve for curve in axis.curves if not axis.of_data or curve.label in shown]
    facets = list(dict.fromkeys(curve.facet for curve in kept))
    panels = []
    for facet in facets[:_MOST_PANELS]:
        # A legend is for all the panels, so it has slopes only if there is one.
        if curves := [curve for curve in kept if curve.facet == facet and curve.estimates(metric)]:
            lines = [
                _series(
                    _named(c, axis, metric, len(facets) == 1),
                    c.label if axis.of_data else c.method,
                    c.estimates(metric),
                    axis,
                )
                for c in curves
            ]
            lines += _references(curves, axis, metric, shown, len(facets) == 1)
            panels.append(Panel(series=tuple(lines), title=facet, x_names=axis.names))
    values = [y for panel in panels for series in panel.series for y in series.y]
    positive = bool(values) and min(values) > 0
    hidden = list(dict.fromkeys(curve.label for curve in axis.curves if curve not in kept))
    banded = any(series.low for panel in panels for series in panel.series)
    notes = [
        _spread(chapter, "Bars" if axis.names else "Bands", banded),
        f"Slopes are fitted on {'log-log' if axis.log else 'linear'} axes, where a curve is nearly straight."
        * any(", slope " in series.label for panel in panels for series in panel.series),
        f"Off the scale: {listing(hidden)}." * bool(hidden),
        f"Only the first {_MOST_PANELS} of {len(facets)} panels are shown." * (len(facets) > _MOST_PANELS),
    ]
    name = metric_name(metric)
    return LinePlot(
        title=f"{_TITLES.get(metric, f'Test {name}')} by {axis.label}",
        x_label=axis.label,
        y_label=_Y_LABELS.get(metric, score_label(metric)),
        panels=tuple(panels),
        log_x=axis.log,
        log_y=positive and (axis.log or max(values) > 30 * min(values)),
        bands=not axis.names,
        caption=paragraph(notes),
    )


def _spread(chapter: Chapter, marks: str, banded: bool) -> str:
    point = chapter.points[0]
    if not banded:
        return f"{marks} need several draws or splits, as with repeats=5."
    if point.data.resampling == "independent":
        return f"{marks} are 95% t intervals of the mean over {len(point.seeds)} independent draws."
    return f"{marks} are 95% t intervals of the mean over {len(point.seeds)} splits, corrected for their overlap."

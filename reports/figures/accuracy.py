"""Figures of test results: methods against baselines, time, calibration and error by frequency."""

import math
from collections import defaultdict
from typing import Literal

import numpy as np

from ..comparison import Comparison, Entry
from ..metrics import from_mean_loss, metric_name, sign, to_mean_loss
from ..statistics import Estimate
from ..studies import Dot, DotPanel, DotPlot, LinePlot, Panel, Series, Table
from ..tables import Column, table_of

Axis = Literal["row", "column"]
_AXES: tuple[Axis, ...] = ("row", "column")


def _test_label(comparison: Comparison) -> str:
    return f"test {metric_name(comparison.metric)} ({'lower' if sign(comparison.metric) > 0 else 'higher'} is better)"


def _dot(entry: Entry, estimate: Estimate) -> Dot:
    return Dot(label=entry.label, method=entry.method, value=estimate.value, margin=estimate.margin)


def scores_plot(comparison: Comparison) -> DotPlot:
    """Each method's score, and its paired difference from the best."""
    scores = [_dot(entry, comparison.scores[entry.label]) for entry in comparison.ranked]
    # On a table of mixed units one constant is hundreds of deviations off, and would flatten all the rest.
    if len(scores) > 1 and scores[-1].method == "mean" and scores[-1].value > 3 * scores[-2].value:
        scores.pop()
    gaps = [_dot(entry, comparison.behind(entry).estimate) for entry in comparison.contenders[1:]]
    panels, baseline = [], comparison.baseline
    if scores:
        level = comparison.scores[baseline.label].value if baseline else math.nan
        panels.append(DotPanel(title="Scores", x_label=_test_label(comparison), dots=tuple(scores), reference=level))
    if gaps:
        title = f"Behind {comparison.ranked[0].label}"
        x_label = f"paired difference in {metric_name(comparison.metric)}"
        panels.append(DotPanel(title=title, x_label=x_label, dots=tuple(gaps), reference=0.0))
    caption = "Bars are 95% intervals. " * (comparison.basis != "none")
    caption += f"The dashed line among the scores is the {baseline.label} baseline." if baseline else ""
    return DotPlot(title="Methods against the baselines", panels=tuple(panels), caption=caption)


def time_plot(comparison: Comparison) -> LinePlot:
    """Score against fit time, with the best score that each time can buy."""
    timed = sorted((entry for entry in comparison.contenders if entry.seconds > 0), key=lambda entry: entry.seconds)
    points: list[Series] = []
    steps: list[tuple[float, float]] = []
    for entry in timed:
        score = comparison.scores[entry.label].value
        points.append(Series(label=entry.label, method=entry.method, x=(entry.seconds,), y=(score,), style="points"))
        if not steps:
            steps.append((entry.seconds, score))
        best = min(steps[-1][1], score, key=lambda value: sign(comparison.metric) * value)
        steps += [(entry.seconds, steps[-1][1]), (entry.seconds, best)]
    frontier = Series(
        label="best within this time", x=tuple(x for x, _ in steps), y=tuple(y for _, y in steps), style="faint"
    )
    return LinePlot(
        title="Accuracy against time",
        x_label="seconds to fit",
        y_label=_test_label(comparison),
        panels=(Panel(series=(*points, frontier)),) if len(points) > 1 else (),
        log_x=True,
        caption="Fit time includes tuning and excludes compilation.",
    )


def calibration_plot(comparison: Comparison) -> LinePlot:
    """The share of positive labels against the predicted probability, pooled over the seeds."""
    series = []
    for entry in comparison.contenders:
        sums = np.zeros((10, 3))
        for found in (found for result in entry.finished for found in result.calibration if found.count):
            sums[min(int(10 * found.predicted), 9)] += found.count * np.array([1, found.predicted, found.observed])
        counts, predicted, observed = sums[sums[:, 0] > 0].T
        if counts.size:
            x, y = tuple(predicted / counts), tuple(observed / counts)
            few = tuple(np.flatnonzero(counts < 30).tolist())
            series.append(Series(label=entry.label, method=entry.method, x=x, y=y, hollow=few))
    diagonal = Series(label="perfect calibration", x=(0, 1), y=(0, 1), style="reference")
    return LinePlot(
        title="Calibration",
        x_label="predicted probability",
        y_label="share of positive labels",
        panels=(Panel(series=(*series, diagonal)),) if series else (),
        caption="Test entries in ten bins of predicted probability, pooled over the seeds. Open points have fewer "
        "than 30 entries.",
    )


def _by_frequency(entry: Entry, metric: str, axis: Axis) -> dict[tuple[int, int], tuple[float, int]]:
    """For each range of training counts, the metric pooled over the seeds and the number of test entries."""
    losses: dict[tuple[int, int], float] = defaultdict(float)
    counts: dict[tuple[int, int], int] = defaultdict(int)
    for result in entry.finished:
        for found in result.by_frequency:
            if found.axis == axis and found.count and metric in found.metrics:
                losses[found.low, found.high] += found.count * to_mean_loss(metric, found.metrics[metric])
                counts[found.low, found.high] += found.count
    return {span: (float(from_mean_loss(metric, losses[span] / counts[span])), counts[span]) for span in sorted(counts)}


def _span_name(span: tuple[int, int]) -> str:
    return str(span[0]) if span[0] == span[1] else f"{span[0]}\N{EN DASH}{span[1]}"


def frequency_plot(comparison: Comparison) -> LinePlot:
    """Errors differ far more between bins than between methods, so the baseline's are subtracted."""
    metric, panels = comparison.metric, []
    baseline = comparison.baseline if len(comparison.contenders) > 1 else None
    if baseline and not any(result.by_frequency for result in baseline.finished):
        baseline = None
    for axis in _AXES:
        found = [(entry, _by_frequency(entry, metric, axis)) for entry in comparison.contenders]
        level = _by_frequency(baseline, metric, axis) if baseline else {}
        spans = sorted(level or {span for _, bins in found for span in bins})
        series = tuple(
            Series(
                label=entry.label,
                method=entry.method,
                x=tuple(spans.index(span) for span in shown),
                y=tuple(bins[span][0] - (level[span][0] if level else 0.0) for span in shown),
                hollow=tuple(index for index, span in enumerate(shown) if bins[span][1] < 100),
            )
            for entry, bins in found
            if (shown := [span for span in spans if span in bins])
        )
        if series:
            x_label = f"training observations in the {axis}"
            panels.append(Panel(series=series, x_label=x_label, x_names=tuple(map(_span_name, spans))))
    return LinePlot(
        title="Error by row and column frequency",
        y_label=f"test {metric_name(metric)}" + (f" minus that of {baseline.label}" if baseline else ""),
        panels=tuple(panels),
        caption=f"{'Lower' if sign(metric) > 0 else 'Higher'} is better. Test entries are pooled over the seeds, and "
        "these differences are not tested. Open points have fewer than 100 entries.",
    )


def frequency_table(comparison: Comparison) -> Table:
    """The scores behind `frequency_plot`, with nothing subtracted."""
    found = {
        entry.label: {
            (axis, span): cell for axis in _AXES for span, cell in _by_frequency(entry, comparison.metric, axis).items()
        }
        for entry in comparison.ranked
    }
    counts = {key: count for cells in found.values() for key, (_, count) in cells.items()}
    return table_of(
        f"{comparison.data.name}: test {metric_name(comparison.metric)} by frequency",
        [
            Column("by", [axis for axis, _ in counts]),
            Column("from", [span[0] for _, span in counts]),
            Column("to", [span[1] for _, span in counts]),
            Column("test entries", list(counts.values())),
            *(Column(label, [cells.get(key, (None,))[0] for key in counts]) for label, cells in found.items()),
        ],
        note="From and to count the training observations in a test entry's row or column.",
    )

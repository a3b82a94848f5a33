"""Figures of test results: methods against baselines, time, calibration and error by frequency."""

import math
from dataclasses import replace

import numpy as np

from ..comparison import Comparison
from ..entry import Entry, Span
from ..markup import listing, number, paragraph
from ..metrics import INTERVAL_LEVEL, INTERVAL_METRICS, better, metric_name, score_label, sign
from ..records import AXES, BASELINES
from ..statistics import Estimate
from ..studies import Dot, DotPanel, DotPlot, LinePlot, Panel, Series

# A baseline is off the scale if it would leave the rest under a quarter of it; any method is at thrice their error.
_MOST_STRETCH, _MOST_ERROR = 4, 3
# A point is drawn open if it stands for fewer test entries than these.
_FEW_IN_PROBABILITY_BIN, _FEW_IN_FREQUENCY_BIN = 30, 100

MOST_DRAWN = 30
"""No figure can tell more methods apart."""


def _drawn(comparison: Comparison) -> list[Entry]:
    """The best methods, with the reference and the stronger baseline wherever they rank."""
    always = (comparison.reference, comparison.baseline) if comparison.ranked else ()
    return [e for at, e in enumerate(comparison.ranked) if at < MOST_DRAWN or any(e is kept for kept in always)]


def _cut(comparison: Comparison) -> str:
    """What a caption adds if `_drawn` has left methods out."""
    count = len(comparison.ranked)
    return f"Of {count:,} methods, the best {MOST_DRAWN} are drawn." * (len(_drawn(comparison)) < count)


def _binned_caption(opening: str, few: int, comparison: Comparison) -> str:
    return paragraph([opening, f"Open points have fewer than {few} entries.", _cut(comparison)])


def in_view(comparison: Comparison) -> list[Entry]:
    """The methods to draw, without those that are so far behind that they would squash the others together."""
    shown, scores = _drawn(comparison), comparison.scores
    while len(shown) > 2 and shown[-1] is not comparison.reference:
        best, rest, last = (scores[shown[at].label].value for at in (0, -2, -1))
        margins = [
            comparison.behind(entry).estimate.margin for entry in shown[:-1] if entry is not comparison.reference
        ]
        stretches = abs(last - best) > _MOST_STRETCH * (abs(rest - best) + np.nanmax([0.0, *margins]))
        weaker = shown[-1] is not comparison.baseline
        if not (last > _MOST_ERROR * rest or (shown[-1].method in BASELINES and (weaker or stretches))):
            break
        shown.pop()
    return shown


def scores_plot(comparison: Comparison) -> DotPlot:
    """Each method's score, and its paired difference from the focal or the best one."""
    baseline, drawn, panels = comparison.baseline, _drawn(comparison), []
    # A method that ties with one in view stretches nothing.
    ends = [comparison.scores[entry.label].value for entry in in_view(comparison)] or [0.0]
    shown = {name for name, s in comparison.scores.items() if abs(s.value - ends[0]) <= 1.2 * abs(ends[-1] - ends[0])}

    def dot(entry: Entry, estimate: Estimate) -> Dot:
        off = entry.label not in shown
        return Dot(label=entry.label, method=entry.method, value=estimate.value, margin=estimate.margin, off_scale=off)

    level = comparison.scores[baseline.label].value if baseline and baseline.label in shown else math.nan
    if scores := tuple(dot(entry, comparison.scores[entry.label]) for entry in drawn):
        panels.append(DotPanel(title="Scores", x_label=score_label(comparison.metric), dots=scores, reference=level))
    if gaps := tuple(dot(e, comparison.behind(e).estimate) for e in drawn if e is not comparison.reference):
        title = f"Behind {comparison.reference.label}"
        x_label = f"paired difference in {metric_name(comparison.metric)}"
        panels.append(DotPanel(title=title, x_label=x_label, dots=gaps, reference=0.0))
    notes = [
        "Bars are 95% intervals." * (comparison.basis != "none"),
        f"The dashed line among the scores is the {baseline.label} baseline." if baseline and level > 0 else "",
        "An arrow marks a value that is off the scale." * any(dot.off_scale for dot in scores),
        _cut(comparison),
    ]
    return DotPlot(title="Methods against the baselines", panels=tuple(panels), caption=paragraph(notes))


def time_plot(comparison: Comparison) -> LinePlot:
    """Score against fit time, with the best score that each time can buy."""
    shown = in_view(comparison)
    timed = sorted((entry for entry in shown if entry.seconds > 0), key=lambda entry: entry.seconds)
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
    far = [f"{e.label} ({number(comparison.scores[e.label].value)})" for e in _drawn(comparison)[len(shown) :]]
    notes = ["Fit time includes tuning and excludes compilation.", f"Off the scale: {listing(far)}." * bool(far)]
    return LinePlot(
        title="Accuracy against time",
        x_label="seconds to fit",
        y_label=score_label(comparison.metric),
        panels=(Panel(series=(*points, frontier)),) if len(points) > 1 else (),
        log_x=True,
        caption=paragraph([*notes, _cut(comparison)]),
    )


def calibration_plot(comparison: Comparison) -> LinePlot:
    """The share of positive labels against the predicted probability, pooled over the seeds."""
    series = []
    for entry in in_view(comparison):
        sums = np.zeros((10, 3))
        for found in (found for result in entry.finished for found in result.calibration if found.count):
            sums[min(int(10 * found.predicted), 9)] += found.count * np.array([1, found.predicted, found.observed])
        counts, predicted, observed = sums[sums[:, 0] > 0].T
        if counts.size:
            x, y = tuple(predicted / counts), tuple(observed / counts)
            few = tuple(np.flatnonzero(counts < _FEW_IN_PROBABILITY_BIN).tolist())
            series.append(Series(label=entry.label, method=entry.method, x=x, y=y, hollow=few))
    diagonal = Series(label="perfect calibration", x=(0, 1), y=(0, 1), style="reference")
    return LinePlot(
        title="Calibration",
        x_label="predicted probability",
        y_label="share of positive labels",
        panels=(Panel(series=(*series, diagonal)),) if series else (),
        caption=_binned_caption(
            "Test entries in ten bins of predicted probability, pooled over the seeds.",
            _FEW_IN_PROBABILITY_BIN,
            comparison,
        ),
    )


def _span_name(span: Span) -> str:
    return str(span[0]) if span[0] == span[1] else f"{span[0]}\N{EN DASH}{span[1]}"


def _frequency_panels(entries: list[Entry], metric: str, subtracted: Entry | None = None) -> list[Panel]:
    panels = []
    for axis in AXES:
        found = [(entry, entry.by_frequency(metric, axis)) for entry in entries]
        level = subtracted.by_frequency(metric, axis) if subtracted else {}
        spans = sorted(level or {span for _, bins in found for span in bins})
        series = tuple(
            Series(
                label=entry.label,
                method=entry.method,
                x=tuple(spans.index(span) for span in shown),
                y=tuple(bins[span][0] - (level[span][0] if level else 0.0) for span in shown),
                hollow=tuple(index for index, span in enumerate(shown) if bins[span][1] < _FEW_IN_FREQUENCY_BIN),
            )
            for entry, bins in found
            if (shown := [span for span in spans if span in bins])
        )
        if len(spans) > 1:
            x_label = f"training observations in the {axis}"
            panels.append(Panel(series=series, x_label=x_label, x_names=tuple(map(_span_name, spans))))
    return panels


def frequency_plot(comparison: Comparison) -> LinePlot:
    """Errors differ far more between bins than between methods, so one method's are subtracted."""
    metric, entries, subtracted = comparison.metric, in_view(comparison), None
    if len(entries) > 1:
        subtracted = next((entry for entry in entries if entry.method in BASELINES), comparison.reference)
    if subtracted and not any(result.by_frequency for result in subtracted.finished):
        subtracted = None
    return LinePlot(
        title="Error by row and column frequency",
        y_label=f"test {metric_name(metric)}" + (f" minus that of {subtracted.label}" if subtracted else ""),
        panels=tuple(_frequency_panels(entries, metric, subtracted)),
        caption=_binned_caption(
            f"{better(metric).capitalize()}. Test entries are pooled over the seeds, "
            "and these differences are not tested.",
            _FEW_IN_FREQUENCY_BIN,
            comparison,
        ),
    )


def coverage_plot(comparison: Comparison) -> LinePlot:
    """How often the prediction intervals hold the test value, by the frequency of its row and of its column."""
    panels = []
    for panel in _frequency_panels([*_drawn(comparison), *comparison.unranked], INTERVAL_METRICS[0]):
        ends = 0, len(panel.x_names) - 1
        level = Series(label="nominal level", x=ends, y=(INTERVAL_LEVEL, INTERVAL_LEVEL), style="reference")
        panels.append(replace(panel, series=(*panel.series, level)))
    return LinePlot(
        title="Interval coverage by row and column frequency",
        y_label=f"share inside their {INTERVAL_LEVEL:.0%} interval",
        panels=tuple(panels),
        caption=_binned_caption("Test entries are pooled over the seeds.", _FEW_IN_FREQUENCY_BIN, comparison),
    )

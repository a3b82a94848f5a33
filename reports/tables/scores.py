"""Tables of one data set's test scores. Those of a sweep have the rows of all its points."""

import math
from collections.abc import Sequence
from dataclasses import replace

from ..comparison import Comparison, Difference
from ..entry import Entry
from ..markup import paragraph
from ..metrics import INTERVAL_METRICS, RANKING_METRICS, metric_name
from ..records import AXES, BASELINES
from ..statistics import Estimate
from ..studies import Table
from ..sweeps import Axis, Chapter, training_size
from .columns import Column, decimals_for, names_in, score_column, table_of, with_margins

type Rows = Sequence[tuple[Comparison, Entry]]

PICKED = "picked on the test set"


def naming_columns(chapter: Chapter, rows: Rows) -> list[Column]:
    """The method of each row, after its point if the chapter is a sweep."""
    places = {point.name: chapter.place(point) for point in chapter.points if chapter.has_many_points}
    return [
        Column("point", [places.get(point.name) for point, _ in rows]),
        Column("method", [e.label for _, e in rows]),
    ]


def difference_columns(name: str, pairs: Sequence[Difference | None], decimals: int | None) -> list[Column]:
    """Paired differences with their intervals and p-values. They get a decimal more if an interval needs it."""
    if decimals is not None and any(pair and 0 < pair.estimate.margin < 3 * 10**-decimals for pair in pairs):
        decimals += 1
    differences = with_margins(name, [pair.estimate if pair else None for pair in pairs])
    return [
        *(replace(column, decimals=decimals) for column in differences),
        Column("Holm p", [pair.p_value if pair else None for pair in pairs], decimals=3),
    ]


def _verdict(point: Comparison, entry: Entry) -> str:
    if entry.label not in point.scores:
        return "not ranked"
    if entry is not point.reference:
        return point.behind(entry).verdict
    return PICKED if point.settings_tried > 1 else "focal" if point.focal else "best"


def leaderboard(chapter: Chapter) -> Table:
    """The methods, best first, each with its paired difference from the reference and the verdict on it."""
    first = chapter.points[0]
    rows = chapter.entries
    estimates = [point.scores.get(entry.label) or _bare(point, entry) for point, entry in rows]
    scores, margins = with_margins(metric_name(first.metric), estimates)
    pairs = [point.behind(e) if e.label in point.scores and e is not point.reference else None for point, e in rows]
    reference = "the focal method" if first.focal else "the best"
    note = (
        f"Worse by is the paired difference from {reference}, and ± gives 95% intervals. A verdict weighs that "
        "difference against its own interval, so a small, steady one can be clear and a large, unsteady one not. "
        f"The intervals are not corrected. Holm's method corrects p for {first.family}."
    )
    return table_of(
        f"{chapter.name}: test scores",
        [
            *naming_columns(chapter, rows),
            scores,
            margins,
            *difference_columns("worse by", pairs, scores.decimals),
            Column("verdict", [_verdict(*row) for row in rows]),
        ],
        note=note * (first.basis != "none" and bool(first.differences)),
        folded=chapter.has_many_points,
    )


def _bare(point: Comparison, entry: Entry) -> Estimate:
    return Estimate(value=entry.mean(point.metric))


def pairs_table(point: Comparison) -> Table:
    """Every pair that was tested, if the leaderboard does not show them all and they are not too many."""
    pairs = list(point.differences.values()) if len(point.differences) > len(point.rivals) else []
    decimals = decimals_for(score.value for score in point.scores.values())
    return table_of(
        f"{point.name}: all pairs of methods",
        [
            Column("method", [pair.method for pair in pairs]),
            Column("against", [pair.against for pair in pairs]),
            *difference_columns(f"{metric_name(point.metric)} worse by", pairs, decimals),
            Column("verdict", [pair.verdict for pair in pairs]),
        ],
        note=f"± gives 95% intervals, which are not corrected. Holm's method corrects p for {point.family}."
        * (point.basis != "none"),
        folded=True,
    )


def details_table(chapter: Chapter) -> Table:
    """The other metrics, with the error against the truth where that is known, and what each fit cost."""
    rows = chapter.entries
    entries, swept = [entry for _, entry in rows], chapter.has_many_points
    truth = ("true_mse", "oracle_mse")
    elsewhere = (chapter.points[0].metric, *truth, *RANKING_METRICS, *INTERVAL_METRICS)
    found = names_in(result.metrics for entry in entries for result in entry.results)
    metrics = [*(name for name in found if name not in elsewhere), *truth]
    tuned = any(result.trials for entry in entries for result in entry.results)
    finals = [entry.final_seconds if tuned else math.nan for entry in entries]
    notes = [
        "True MSE is against the true matrix, over all cells." * ("true_mse" in found),
        "Oracle MSE is the floor: the error of one who knows the true row and column spaces." * ("oracle_mse" in found),
        "Fit time includes tuning; the final fit is the last one alone." * any(map(math.isfinite, finals)),
    ]
    return table_of(
        f"{chapter.name}: other scores and cost",
        [
            *naming_columns(chapter, rows),
            Column("training size", [_rounded(training_size(point)) if swept else None for point, _ in rows]),
            *(score_column(metric_name(name), [entry.mean(name) for entry in entries]) for name in metrics),
            Column(metric_name("oracle_ratio"), [entry.mean("oracle_ratio") for entry in entries], decimals=2),
            Column("fit (s)", [entry.seconds for entry in entries], decimals=2),
            Column("final fit (s)", finals, decimals=2),
            Column("status", [entry.status for entry in entries]),
        ],
        note=paragraph(notes),
        folded=swept,
    )


def _rounded(value: float) -> int | None:
    return round(value) if math.isfinite(value) else None


def frequency_table(point: Comparison) -> Table:
    """The scores by the training count of a test entry's row or column."""
    found = {
        entry.label: {
            (axis, span): cell for axis in AXES for span, cell in entry.by_frequency(point.metric, axis).items()
        }
        for entry in point.ranked
    }
    counts = {key: count for cells in found.values() for key, (_, count) in cells.items()}
    return table_of(
        f"{point.name}: test {metric_name(point.metric)} by frequency",
        [
            Column("by", [axis for axis, _ in counts]),
            Column("from", [span[0] for _, span in counts]),
            Column("to", [span[1] for _, span in counts]),
            Column("test entries", list(counts.values())),
            *(
                score_column(label, [cells.get(key, (math.nan,))[0] for key in counts])
                for label, cells in found.items()
            ),
        ],
        note="From and to count the training observations in a test entry's row or column.",
        folded=True,
    )


def slopes_table(chapter: Chapter, axis: Axis) -> Table:
    """The slope of each curve along one key of a sweep. Baselines have none, unless they are alone."""
    curves = [curve for curve in axis.curves if curve.method not in BASELINES] or axis.curves
    rows = [
        (metric, curve, slope)
        for metric in chapter.metrics
        for curve in curves
        if metric != "oracle_ratio" and (slope := axis.slope(curve, metric))
    ]
    slopes = with_margins("log-log slope" if axis.log else "slope", [slope for *_, slope in rows])
    fits = [curve.straightness(metric, log=axis.log) if len(curve.stops) > 2 else None for metric, curve, _ in rows]
    notes = [
        "Least-squares slopes of the mean curves.",
        "± gives 95% jackknife intervals over the seeds." * any(slope.df for *_, slope in rows),
        "A slope of -1 means that the error halves when the key doubles." * axis.log,
        "A low R² means a flat or a bent curve, which one slope sums up poorly." * any(fits),
    ]
    return table_of(
        f"{chapter.name}: slopes along {axis.label}",
        [
            Column("metric", [metric_name(metric) for metric, _, _ in rows]),
            Column("where", [curve.facet for _, curve, _ in rows]),
            Column("method", [curve.label for _, curve, _ in rows]),
            *(replace(column, decimals=3 if axis.log else None) for column in slopes),
            Column("R²", fits, decimals=2),
        ],
        note=paragraph(notes),
    )

"""Tables across the data sets: the main table for a paper, and the verdict on each."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

from ..comparison import Comparison
from ..markup import listing, paragraph
from ..metrics import metric_name, sign
from ..studies import Table
from .columns import Column, decimals_for, table_of, with_margins
from .scores import PICKED, difference_columns

_MISSING = "\N{EN DASH}"


def main_table(comparisons: Sequence[Comparison]) -> Table:
    """Methods by data sets, both in the order in which they were listed, with the best of each column in bold."""
    scored = [point for point in comparisons if point.ranked]
    labels = _listed_order([[entry.label for entry in point.listed if not entry.only_ranks] for point in scored])
    metrics = list(dict.fromkeys(point.metric for point in scored))
    columns = [Column("method", labels)]
    for point in scored:
        best = point.scores[point.ranked[0].label].value
        estimates = [point.scores.get(label) for label in labels]
        bold = [row for row, estimate in enumerate(estimates) if estimate and estimate.value == best]
        columns += with_margins(point.name + f" ({metric_name(point.metric)})" * (len(metrics) > 1), estimates, bold)
    rising = [metric_name(metric) for metric in metrics if sign(metric) < 0]
    direction = "Higher is better" if len(rising) == len(metrics) else "Lower is better"
    notes = [
        direction + f", except for {listing(rising)}" * (0 < len(rising) < len(metrics)) + "; the best is in bold.",
        _by_data_set("Entries are", _value_meaning, scored),
        _by_data_set("± is half the width of a 95%", _margin_meaning, [p for p in scored if p.basis != "none"]),
        "A dash marks a method that was not run, or lacks a score on some split."
        * any(len(point.ranked) < len(labels) for point in scored),
        f"The best of several settings of one method is {PICKED}, so its score is optimistic."
        * any(point.settings_tried > 1 for point in scored),
    ]
    title = f"Test {metric_name(metrics[0]) if len(metrics) == 1 else 'scores'} by method and data set"
    table = table_of(title, columns, paragraph(notes), folded=len(scored) == 1)
    return replace(table, missing=_MISSING)


def _listed_order(lists: Sequence[Sequence[str]]) -> list[str]:
    """One order that agrees with each list, though no data set may have every method."""
    order: list[str] = []
    for labels in lists:
        place = len(order)
        for label in reversed(labels):
            if label in order:
                place = order.index(label)
            else:
                order.insert(place, label)
    return order


def _by_data_set(opening: str, describe: Callable[[Comparison], str], points: Sequence[Comparison]) -> str:
    """One sentence, which names the data sets if it does not end alike for all."""
    names: dict[str, list[str]] = defaultdict(list)
    for point in points:
        names[describe(point)].append(point.name)
    *rarer, usual = sorted(names, key=lambda text: len(names[text])) or [""]
    exceptions = "".join(f"; for {listing(names[text], len(points))}, {text}" for text in rarer)
    return f"{opening} {usual}{exceptions}." * bool(usual)


def _value_meaning(point: Comparison) -> str:
    unit = {"independent": "independent draws", "overlapping": "splits", "fixed": "seeds on one test set"}
    return f"means over {len(point.seeds)} {unit[point.data.resampling]}" if len(point.seeds) > 1 else "from one split"


def _margin_meaning(point: Comparison) -> str:
    if point.basis == "rows":
        widened = ", widened by the spread between seeds" * (len(point.seeds) > 1)
        return f"jackknife interval over the test rows{widened}"
    overlapping = point.basis == "overlapping"
    return "t interval, corrected for the overlap of splits" if overlapping else "t interval over the draws"


def verdicts_overview(comparisons: Sequence[Comparison]) -> Table:
    """The focal method against its strongest rival wherever it has a score, or else the best against the runner-up."""
    focal = [point for point in comparisons if point.focal and point.rivals]
    points = focal or [point for point in comparisons if point.rivals]
    pairs = [point.behind(point.rivals[0]) for point in points]
    verdicts = [
        pair.reversed().verdict + f", but {PICKED}" * (point.settings_tried > 1)
        for point, pair in zip(points, pairs, strict=True)
    ]
    methods = [pair.against for pair in pairs]
    alone = methods[0] if focal and len(set(methods)) == 1 else ""
    place = "at each point" if all(point.data.family for point in points) else "on each data set"
    return table_of(
        f"{alone or 'The focal method'} against its strongest rival" if focal else f"Best method {place}",
        [
            Column("data set", [point.name for point in points]),
            Column("method" if focal else "best", [None if alone else method for method in methods]),
            Column("rival" if focal else "runner-up", [pair.method for pair in pairs]),
            *difference_columns("ahead by", pairs, decimals_for(p.scores[p.reference.label].value for p in points)),
            Column("verdict", verdicts),
        ],
        note="Paired differences in test score, with uncorrected 95% intervals. Holm's method corrects p for "
        + ("the focal method's pairs with every other method" if focal else "all pairs of methods")
        + " on the same data, and not across the rows.",
    )

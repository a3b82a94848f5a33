"""Tables of what a model is used for besides its predictions: its top 10 lists and its intervals."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

from ..entry import Entry
from ..markup import paragraph
from ..metrics import INTERVAL_LEVEL, INTERVAL_METRICS, RANKING_METRICS, metric_name
from ..records import AXES
from ..studies import Table
from ..sweeps import Chapter
from .columns import Column, table_of, with_margins
from .scores import naming_columns

# A row or column is rare with fewer training observations than this, unless too few test entries are in such ones.
_RARE, _ENOUGH_ENTRIES = 16, 100


def ranking_table(chapter: Chapter) -> Table:
    """How good each method's top 10 are."""
    rows = [(point, entry) for point in chapter.points for entry in point.rankers]
    ndcg, *others = RANKING_METRICS
    estimates = [point.over_seeds(entry.scores(ndcg).values()) for point, entry in rows]
    notes = [
        "Each row's top 10 are chosen from all the columns that it has not seen in training; higher is better.",
        "Coverage is the share of columns that are in any row's top 10.",
        "± is half the 95% interval over the seeds." * any(estimate.df for estimate in estimates),
    ]
    return table_of(
        f"{chapter.name}: ranking at 10",
        [
            *naming_columns(chapter, rows),
            *(replace(column, decimals=4) for column in with_margins(metric_name(ndcg), estimates)),
            *(Column(metric_name(name), [entry.mean(name) for _, entry in rows], decimals=4) for name in others),
        ],
        note=paragraph(notes),
        folded=chapter.has_many_points,
    )


def _rare_limit(entries: Sequence[Entry], axis: str) -> int:
    """The most training observations that a rare row or column has."""
    bins = entries[0].by_frequency(INTERVAL_METRICS[0], axis) if entries else {}
    totals = zip(bins, accumulate(count for _, count in bins.values()), strict=True)
    return next((high for (_, high), total in totals if high >= _RARE - 1 and total >= _ENOUGH_ENTRIES), _RARE - 1)


def _pooled(entry: Entry, metric: str, axis: str, limit: int) -> float:
    bins = [cell for (_, high), cell in entry.by_frequency(metric, axis).items() if high <= limit]
    return sum(value * count for value, count in bins) / sum(count for _, count in bins) if bins else math.nan


def intervals_table(chapter: Chapter) -> Table:
    """How often the prediction intervals hold the test value, and their width: overall, and where data is scarce."""
    coverage, width = INTERVAL_METRICS
    rows = [(point, entry) for point, entry in chapter.entries if entry.scores(coverage)]
    entries = [entry for _, entry in rows]
    limits = {axis: _rare_limit(entries, axis) for axis in AXES}
    columns = naming_columns(chapter, rows)
    for axis in ("", *AXES):
        shares, widths = (
            [_pooled(entry, metric, axis, limits[axis]) if axis else entry.mean(metric) for entry in entries]
            for metric in (coverage, width)
        )
        where = f", rare {axis}s" * bool(axis)
        columns += [Column(f"coverage{where}", shares, decimals=3), Column(f"width{where}", widths, 3)]
    return table_of(
        f"{chapter.name}: prediction intervals",
        columns,
        note=f"Coverage is the share of test values inside their {INTERVAL_LEVEL:.0%} interval, and should be near "
        f"{INTERVAL_LEVEL}; width is the mean. Rare rows have at most {limits['row']} training observations, and "
        f"rare columns at most {limits['column']}.",
        folded=chapter.has_many_points,
    )

"""Tables of what tuning chose and spent, and of how each solver stopped."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from statistics import median

from ..entry import Entry
from ..markup import paragraph, setting
from ..records import Result
from ..schema import Value
from ..studies import Table
from ..sweeps import Chapter
from .columns import Column, names_in, table_of
from .scores import naming_columns

# With more seeds than this, choices are counted, not listed.
_MOST_LISTED = 10


def _tuned_options(entry: Entry) -> list[str]:
    tried = names_in(names for r in entry.finished for names in (*r.tried, r.at_edge))
    return [name for name in tried if any(name in result.params for result in entry.finished)]


def _choices(values: Sequence[Value]) -> str:
    texts = list(map(setting, values))
    counts = Counter(texts)
    if len(counts) == 1:
        return texts[0] + " (all seeds)" * (len(texts) > 1)
    if len(texts) <= _MOST_LISTED:
        return ", ".join(texts)
    numbers = [value for value in values if isinstance(value, int | float)]
    if len(counts) > _MOST_LISTED and len(numbers) == len(values):
        return f"{setting(min(numbers))} to {setting(max(numbers))}, median {setting(median(numbers))}"
    return ", ".join(f"{text} ({count} of {len(texts)})" for text, count in counts.most_common())


def _on_edge(entry: Entry, option: str) -> str:
    count, seeds = sum(option in result.at_edge for result in entry.finished), len(entry.finished)
    return "" if not count else "yes" if seeds == 1 else f"{count} of {seeds} seeds"


def choices_table(chapter: Chapter) -> Table:
    """The value that tuning chose for each option, on every seed."""
    rows = [
        (point, entry, name) for point in chapter.points for entry in point.listed for name in _tuned_options(entry)
    ]
    edges = [_on_edge(entry, name) for _, entry, name in rows]
    notes = [
        "Choices are in the order of the seeds." * any(len(entry.finished) > 1 for _, entry, _ in rows),
        "Where one is on the edge of its range, a wider range may score better." * any(edges),
        "results.csv has each choice as param_NAME.",
    ]
    return table_of(
        f"{chapter.name}: choices of tuning",
        [
            *naming_columns(chapter, [row[:2] for row in rows]),
            Column("option", [name for *_, name in rows]),
            Column("chosen", [_choices([r.params.get(name) for r in entry.finished]) for _, entry, name in rows]),
            Column("on the edge", edges),
        ],
        note=paragraph(notes),
        folded=chapter.has_many_points,
    )


def solver_table(chapter: Chapter) -> Table:
    """How each method stopped, and what its tuning spent."""
    rows = chapter.entries
    entries = [entry for _, entry in rows]

    def largest(read: Callable[[Result], float | None]) -> list[float | None]:
        found = [[value for value in map(read, entry.finished) if value is not None] for entry in entries]
        return [max((value for value in values if not math.isnan(value)), default=None) for values in found]

    gaps, trials = largest(lambda result: result.gap), largest(lambda result: len(result.trials) or None)
    tuning = [
        entry.seconds - entry.final_seconds if count else None for entry, count in zip(entries, trials, strict=True)
    ]
    notes = [
        "Times are means over the seeds, and other numbers the largest." * (len(chapter.points[0].seeds) > 1),
        "The gap, where there is one, bounds the objective's relative distance from the convex optimum." * any(gaps),
    ]
    return table_of(
        f"{chapter.name}: solver status and tuning budget",
        [
            *naming_columns(chapter, rows),
            Column("status", [entry.status for entry in entries]),
            Column("gap", gaps, 2),
            Column("rank", largest(lambda result: result.rank)),
            Column("final passes", largest(lambda result: result.passes)),
            Column("final fit (s)", [entry.final_seconds for entry in entries], decimals=2),
            Column("tuning trials", trials),
            Column("tuning passes", largest(lambda result: sum(trial.passes for trial in result.trials) or None)),
            Column("tuning (s)", tuning, decimals=2),
        ],
        note=paragraph(notes),
        folded=chapter.has_many_points,
    )

"""Fit a table into a width, by wrapping its text and, if that is not enough, by cutting it into blocks of columns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from .markup import Shown

type Measure = Callable[[str], float]
"""The width of a text, in any unit."""

# Text is wrapped no narrower than the first, and a word longer than the second may be broken.
_NARROWEST, _LONGEST_WORD = "n" * 14, "n" * 22


@dataclass(frozen=True, kw_only=True)
class Block:
    """Some columns of a table with their widths, and the rows that have anything in them."""

    widths: dict[int, float]
    rows: list[int]


def blocks(table: Shown, room: float, gap: float, measure: Measure) -> list[Block]:
    """The fewest blocks that fit `room`, with `gap` beside each column. Each repeats the columns that name a row."""
    columns = [[row[index] for row in table.rows] for index in range(len(table.headings))]
    bodies = [max(map(measure, set(cells)), default=0.0) for cells in columns]
    least = []
    for heading, cells, body, numeric in zip(table.headings, columns, bodies, table.numeric, strict=True):
        words = {word for text in [heading, *(() if numeric else cells)] for word in text.split()}
        word = min(max(map(measure, words), default=0.0), measure(_LONGEST_WORD), room / 3)
        least.append(max(word, body if numeric else min(body, measure(_NARROWEST))))
    costs = [width + gap for width in least]
    keys = _naming_columns(table, costs, room)
    found = []
    for group in _groups(costs, keys, room):
        kept = [*range(keys), *group]
        # Cells get their width before headings do.
        widths = _widened([least[i] for i in kept], [bodies[i] for i in kept], room - gap * len(kept))
        widths = _widened(widths, [measure(table.headings[i]) for i in kept], room - gap * len(kept))
        filled = [at for at, row in enumerate(table.rows) if any(row[i] not in ("", table.missing) for i in group)]
        whole = len(kept) == len(columns)
        found.append(
            Block(widths=dict(zip(kept, widths, strict=True)), rows=list(range(len(table.rows))) if whole else filled)
        )
    return found


def _naming_columns(table: Shown, costs: Sequence[float], room: float) -> int:
    """How many leading columns it takes to tell the rows apart, as far as half of the room allows."""
    count = min(1, len(costs))
    while len({tuple(row[:count]) for row in table.rows}) < len(table.rows) and count < len(costs) - 1:
        if sum(costs[: count + 1]) > room / 2:
            break
        count += 1
    return count


def _groups(costs: Sequence[float], keys: int, room: float) -> list[list[int]]:
    def packed(limit: float) -> list[list[int]]:
        groups: list[list[int]] = [[]]
        for index in range(keys, len(costs)):
            if groups[-1] and sum(costs[:keys]) + sum(costs[i] for i in groups[-1]) + costs[index] > limit:
                groups.append([])
            groups[-1].append(index)
        return groups

    # The tightest packing with no more blocks spreads the columns evenly.
    fewest = len(packed(room))
    return next(groups for share in range(10, 21) if len(groups := packed(room * share / 20)) == fewest)


def _widened(widths: Sequence[float], wanted: Sequence[float], room: float) -> list[float]:
    """Grow the columns towards what they want, up to one common limit, so that only the widest wrap."""

    def up_to(limit: float) -> list[float]:
        return [max(width, min(want, limit)) for width, want in zip(widths, wanted, strict=True)]

    low, high = 0.0, room
    for _ in range(30):
        middle = (low + high) / 2
        low, high = (middle, high) if sum(up_to(middle)) <= room else (low, middle)
    return up_to(low)

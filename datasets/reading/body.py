"""What long and wide tables have in common: the lines below the header, which are read in batches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa

from ...methods.kernels.arrays import Array
from ...methods.support.errors import InputError
from ...methods.support.wording import counted
from ..memory import require_room
from .cells import Locator, ValueReader
from .head import Head


@dataclass(frozen=True, kw_only=True)
class Body:
    """A table's lines of data, which are counted from 0."""

    head: Head
    has_header: bool

    def batches(self, *groups: Sequence[int]) -> Iterator[list[pa.Array]]:
        """Some lines at a time, an array for each group of columns, which holds those columns end to end."""
        return self.head.table.batches(self.head.start + self.has_header, self.head.width, groups)

    def locator(self, first_line: int = 0) -> Locator:
        """Names the places of the lines from `first_line` on."""
        return lambda line: self.head.table.where(self.head.start + self.has_header + first_line + line)

    def require_data(self, values_per_line: float = 1) -> None:
        """Refuse a table that has no lines, or more than can be held."""
        if self.has_header and not self.head.below:
            raise InputError("there is a header and no data below it")
        require_room(self.head.table.records * values_per_line, "the file")

    def require_ids(self, needed: Array, **has_id: Array) -> None:
        """Refuse a line that is `needed` and lacks an id. Each keyword is a side, with a mask of the lines."""
        for side, present in has_id.items():
            if (lacking := needed & ~present).any():
                place = self.locator()(int(lacking.argmax()))
                raise InputError(f"{place} has no {side} id; fill it in or remove the line")

    def options_used(self, reader: ValueReader) -> frozenset[str]:
        """The options that have had a say, whatever the layout."""
        return self.head.table.options_used | reader.options_used | {"layout", "ignore", "row"}

    def notes(self, layout: str, reader: ValueReader) -> tuple[str, ...]:
        """How the table was read, starting with the words for its `layout`."""
        table = self.head.table
        titles = sum(any(map(str.strip, row)) for row in table.head[: self.head.start])
        skipped = [f"Skipped {counted(titles, 'line')} above the table"] if titles else []
        return layout, *table.notes, *skipped, *reader.notes

"""The options that settle what a file leaves open."""

import codecs
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ...methods.support.errors import InputError
from ..dataset import require_choice
from ..triples import REPEATS

_USES = {
    "layout": "the file's format fixes its layout",
    "row": "only a table, or an npz file of three arrays, has a column of row ids to choose",
    "col": "only a long table, or an npz file of three arrays, has a column of column ids to choose",
    "value": "only a long table, or an npz file of three arrays, has a column of values to choose",
    "time": "times are read only from a long table, for split=time or repeats=last; ignore leaves a column out",
    "time_format": "times are read only from a long table's column of them, for split=time or repeats=last",
    "ignore": "only a table (text, Parquet or a workbook) has columns to leave out",
    "header": "only text and workbooks may or may not have a header",
    "row_labels": "only a wide table may or may not have row ids, and row names them if it is given",
    "separator": "only a table of text has one",
    "decimal": "the file stores its values as numbers, not as text",
    "encoding": "only a table of text has one",
    "sheet": "only a workbook has sheets",
}
"""Why each option may have nothing to act on. The others act on every file."""


@dataclass(frozen=True, kw_only=True)
class Format:
    """None means: work it out from the file. A column is given by its name, or by its number from 1."""

    layout: str | None = None
    row: str | int | None = None
    col: str | int | None = None
    value: str | int | None = None
    time: str | int | None = None
    ignore: Sequence[str | int] | str | int = ()
    header: bool | None = None
    row_labels: bool | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | int | None = None
    time_format: str | None = None
    missing: Sequence[str | float] | str | float = ()
    repeats: str = "refuse"

    def __post_init__(self) -> None:
        require_choice("repeats", self.repeats, REPEATS)
        if self.layout is not None:
            require_choice("layout", self.layout, ("long", "wide"))
        if self.decimal is not None:
            require_choice("decimal", self.decimal, ("point", "comma"))
        for option, flag in (("header", self.header), ("row_labels", self.row_labels)):
            if not isinstance(flag, bool | None):
                raise InputError(f"{option} must be true or false, not {flag!r}")
        if self.encoding is not None:
            try:
                codecs.lookup(str(self.encoding))
            except LookupError:
                raise InputError(f"encoding={self.encoding} is not known; try utf-8, utf-16 or cp1252") from None

    def require_effect(self, used: Collection[str]) -> None:
        """Refuse an option that was given, but is not among those that reading `used`."""
        for option, reason in _USES.items():
            given = bool(self.ignored) if option == "ignore" else getattr(self, option) is not None
            if given and option not in used:
                raise InputError(f"dataset.{option}={getattr(self, option)} would have no effect: {reason}")

    @property
    def ignored(self) -> Sequence[str | int]:
        return [self.ignore] if isinstance(self.ignore, str | int) else self.ignore or ()

    @property
    def blanks(self) -> list[str]:
        """The texts, in lower case, that stand for no value."""
        given = [self.missing] if isinstance(self.missing, str | int | float) else self.missing or ()
        return ["", "na", "n/a", "#n/a", "nan", "null", "none", *(str(word).strip().lower() for word in given)]

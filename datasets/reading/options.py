"""The options that settle what a file leaves open."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from ...methods.support.checks import Checked
from ...methods.support.errors import InputError
from ..errors import refusing

_ColumnChoice = Annotated[str | int, Field(description="a column's name, or its number from 1")]
_Cell = str | bool | int | float | None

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
class Format(Checked):
    """None means: work it out from the file. A column is given by its name, or by its number from 1."""

    layout: Literal["long", "wide"] | None = None
    row: _ColumnChoice | None = None
    col: _ColumnChoice | None = None
    value: _ColumnChoice | None = None
    time: _ColumnChoice | None = None
    ignore: Annotated[Sequence[str | int] | str | int, Field(description="a column or a list of them")] | None = ()
    header: bool | None = None
    row_labels: bool | None = None
    separator: str | None = None
    decimal: Literal["point", "comma"] | None = None
    encoding: str | None = None
    sheet: str | int | None = None
    time_format: str | None = None
    missing: Annotated[Sequence[_Cell] | _Cell, Field(description="a value or a list of them")] | None = ()
    repeats: Literal["refuse", "last", "mean"] = "refuse"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.separator in ('"', "\n", "\r"):
            raise InputError(f"separator cannot be {self.separator!r}; try comma, semicolon, tab, pipe or space")
        with refusing("encoding must be a codec like utf-8, utf-16 or cp1252", LookupError):
            "".encode(self.encoding or "utf-8")

    def require_effect(self, used: Collection[str]) -> None:
        """Refuse an option that was given, but is not among those that reading `used`."""
        for option, reason in _USES.items():
            given = bool(self.ignored) if option == "ignore" else getattr(self, option) is not None
            if given and option not in used:
                raise InputError(f"dataset.{option}={getattr(self, option)} would have no effect: {reason}")

    @property
    def ignored(self) -> Sequence[str | int]:
        """The columns to leave out, however they were given."""
        return [self.ignore] if isinstance(self.ignore, str | int) else self.ignore or ()

    @property
    def blanks(self) -> list[str]:
        """The texts, in lower case, that stand for no value."""
        given = [self.missing] if isinstance(self.missing, str | int | float) else self.missing or ()
        return ["", "na", "n/a", "#n/a", "nan", "null", "none", *(str(word).strip().lower() for word in given)]

"""The options that settle what a file leaves open."""

import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import Field

from ...methods.data.labels import WORDS
from ...methods.support.checks import Checked, Finite
from ...methods.support.errors import InputError
from ..advice import as_typed, setting
from ..errors import refusing

_ColumnChoice = Annotated[str | int, Field(description="a column's name, or its number from 1")]
_Word = str | bool | int | float
_Cell = _Word | None
_Words = Annotated[
    Mapping[_Word, Finite] | Sequence[_Word] | Sequence[tuple[_Word, Finite]],
    Field(description="a list from lowest to highest, like [never,often,always], or a mapping like {bad:-1,good:1}"),
]

_USES = {
    "layout": "the file's format fixes its layout",
    "row": "only a table, or a file of three arrays, has a column of row ids to choose",
    "col": "only a long table, or a file of three arrays, has a column of column ids to choose",
    "value": "only a long table, or a file of three arrays, has a column of values to choose",
    "time": "times are read only from a long table, for split=time or repeats=last; ignore leaves a column out",
    "time_format": "times are read only from a long table's column of them, for split=time or repeats=last",
    "ignore": "only a table (text, JSON, Parquet or a workbook) has columns to leave out",
    "header": "only text and workbooks may or may not have a header",
    "row_labels": "only a wide table may or may not have row ids, and row names them if it is given",
    "separator": "only a table of text has one",
    "decimal": "the file stores its values as numbers, not as text",
    "percent": "no value in the file has a percent sign",
    "encoding": "only a table of text has one",
    "sheet": "only a workbook has sheets",
    "variable": "only a MATLAB or npz file has named matrices to choose from",
    "words": "no value in the file is one of these",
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
    percent: Literal["fraction", "points"] | None = None
    encoding: str | None = None
    sheet: str | int | None = None
    variable: str | None = None
    time_format: str | None = None
    words: _Words | None = None
    missing: Annotated[Sequence[_Cell] | _Cell, Field(description="a value or a list of them")] | None = ()
    repeats: Literal["refuse", "last", "mean"] = "refuse"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.separator in ('"', "\n", "\r"):
            raise InputError(f"separator cannot be {self.separator!r}; try comma, semicolon, tab, pipe or space")
        if len(self.given_words) < len(self.words or ()):
            raise InputError("words has a word twice; letter case does not count")
        with refusing("encoding must be a codec like utf-8, utf-16 or cp1252", LookupError):
            "".encode(self.encoding or "utf-8")

    def require_effect(self, used: Collection[str]) -> None:
        """Refuse an option that was given, but is not among those that reading `used`."""
        for option, reason in _USES.items():
            given = bool(self.listed(option)) if option == "ignore" else getattr(self, option) is not None
            if given and option not in used:
                raise InputError(f"dataset.{option}={getattr(self, option)} would have no effect: {reason}")

    def listed(self, option: str) -> list[Any]:
        """The items of `ignore` or `missing`, each of which may be given as one or as a list."""
        given = getattr(self, option)
        return [given] if isinstance(given, str | int | float) else list(given or ())

    def adding(self, option: str, *items: Any) -> str:
        """The setting, ready to be pasted, that adds these items to `ignore` or `missing`."""
        every = [*self.listed(option), *items]
        needs_list = len(every) > 1 or as_typed(every[0]).startswith("'")
        return setting(f"dataset.{option}", every if needs_list else every[0])

    @property
    def blanks(self) -> list[str]:
        """The texts, in lower case, that stand for no value. One that `words` gives a number does not."""
        usual = [text for text in ("na", "n/a", "#n/a", "nan", "null", "none") if text not in self.given_words]
        return ["", *usual, *(str(text).strip().lower() for text in self.listed("missing"))]

    @property
    def given_words(self) -> dict[str, float]:
        """The number of each of the `words`, `folded`. A plain list counts from 1."""
        given: Any = self.words or {}
        pairs = (
            given.items()
            if isinstance(given, Mapping)
            else [item if isinstance(item, tuple) else (item, place) for place, item in enumerate(given, 1)]
        )
        return {folded(str(word)): float(number) for word, number in pairs}

    @property
    def vocabulary(self) -> dict[str, float]:
        """The `given_words`, beside yes and no."""
        return WORDS | self.given_words


def folded(word: str) -> str:
    """A word whatever its letter case, its kind of spaces, and how its accents are composed."""
    return " ".join(unicodedata.normalize("NFKC", word).lower().split())

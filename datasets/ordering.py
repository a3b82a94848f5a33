"""The order of columns from early to late, for a table that gives its ids in no order of its own."""

import re
import warnings
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np

from ..methods.kernels.arrays import Array
from ..methods.support.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

_MONTH_FORMATS = ("%b", "%B", "%b %Y", "%B %Y", "%b-%Y", "%b-%y", "%b%Y", "%Y %b", "%Y-%b", "%m/%Y", "%m.%Y", "%m-%Y")
_SHORT_YEAR_FORMATS = ["%m/%d/%y", "%d/%m/%y", "%m.%d.%y", "%d.%m.%y"]  # which pandas does not guess
_DAY_FORMATS = ("%b %d", "%B %d", "%d %b", "%d %B", "%d-%b")
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


def chronological(ids: Array) -> Array:
    """The indices that sort `ids`: numbers and dates by value, and other text by name, with t2 before t10."""
    if ids.dtype != object:
        return np.argsort(ids, kind="stable")
    texts = [str(name) for name in ids]
    with suppress(ValueError):
        return np.argsort([float(text.replace(",", ".")) for text in texts], kind="stable")
    if (order := _by_date(texts)) is not None:
        return order
    days = {name: number for number, day in enumerate(_WEEKDAYS) for name in (day, day[:3])}
    if all(text.lower() in days for text in texts):
        return np.argsort([days[text.lower()] for text in texts], kind="stable")
    return np.array(sorted(range(len(texts)), key=lambda position: _name_key(texts[position])))


def guess_date_formats(text: str) -> list[str]:
    """The formats that a date may have, with the month first and then with the day first."""
    import pandas as pd

    with warnings.catch_warnings(action="ignore"):  # pandas remarks on each guess that goes against `dayfirst`
        guesses = [pd.tseries.api.guess_datetime_format(text, dayfirst=first) for first in (False, True)]
    # Nobody writes the year, the day and then the month.
    return [form for form in dict.fromkeys(guesses) if form and not re.match(r"%Y.?%d", form)]


def read_dates(texts: Iterable[str], form: str) -> pd.DatetimeIndex:
    """NaT for a text that is not in this format. Days with no year, which Python refuses, are put in a leap year."""
    import pandas as pd

    directives = set(re.findall("%.", form))
    if directives & {"%d", "%e"} and not directives & {"%Y", "%y", "%G"}:
        texts, form = [f"{text} 2000" for text in texts], f"{form} %Y"
    return pd.to_datetime(pd.Index(texts), format=form, errors="coerce", utc=True)


def _by_date(texts: Sequence[str]) -> Array | None:
    """None unless all are dates of one format."""
    formats = guess_date_formats(texts[0]) + _SHORT_YEAR_FORMATS
    for candidates in (["ISO8601"], formats, *([form] for form in _MONTH_FORMATS + _DAY_FORMATS)):
        readings = [read_dates(texts, form) for form in candidates]
        if orders := [np.argsort(reading, kind="stable") for reading in readings if not reading.hasnans]:
            if any(not np.array_equal(order, orders[0]) for order in orders):
                raise InputError(
                    f"split=block cannot order columns like {texts[0]!r}, which may have the day or the month first; "
                    "write the dates like 2020-12-31"
                )
            return np.asarray(orders[0])
    return None


def _name_key(text: str) -> list[str | int]:
    """Text and whole numbers in turn. A quarter or half of a year, as in "Q1 2020", goes by the year first."""
    text = re.sub(r"^([QH][1-4])\W*([0-9]{4})$", r"\2\1", text, flags=re.IGNORECASE)
    return [int(part) if place % 2 else part.casefold() for place, part in enumerate(re.split(r"([0-9]+)", text))]

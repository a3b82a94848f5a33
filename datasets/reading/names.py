"""The usual names of a table's columns."""

import re
import unicodedata

from ...methods.support.errors import InputError

_USUAL = {
    "row": "user u row customer person student respondent subject participant voter member rater reviewer worker "
    "annotator reader viewer client patient legislator senator icpsr country",
    "col": "item i col column movie film product book isbn asin song track artist question joke game anime business "
    "task bill rollcall rollnumber rc article title",
    "value": "rating ratings value score stars overall vote answer response label grade correct liked like val rate "
    "bookrating userrating r y",
    "time": "timestamp time datetime date ts unixreviewtime ratedat createdat",
}
_RANKED = {role: names.split() for role, names in _USUAL.items()}
_LETTERS = {"u", "i", "r", "y"}
_TYPE = re.compile(r":(token|float)(_seq)?$")
"""What RecBole's atomic files append to a name."""
_MARKS = re.compile(r"[\W_]+")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_ID_WORDS = {"no", "nr", "num", "number", "code", "key", "index", "idx", "rownames", "unnamed"}
_TIME_WORDS = {*_RANKED["time"], "year", "yr", "quarter", "month", "week", "day", "period", "trend", "t", "age"}


def simplified(name: str) -> str:
    """`User ID`, `user_id`, `userId` and `user_id:token` are one name."""
    if name.isascii() and name.isalnum():
        return name.lower()
    return _MARKS.sub("", _TYPE.sub("", unicodedata.normalize("NFKC", name).casefold()))


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(_TYPE.sub("", name))]


def names_an_id(name: str) -> bool:
    """Whether a column's name says that it holds ids, as `ID` and `storeId` do."""
    simple = simplified(name)
    return simple.endswith("id") and (
        _words(name)[-1:] == ["id"] or (len(simple) > 3 and simple[:-2] in _RANKED["row"])
    )


def suggests_an_id(name: str) -> bool:
    """Whether a column's name is one that ids often have, like `Case no.`, although counts may have it too."""
    return not {*_ID_WORDS, "id"}.isdisjoint(_words(name)) or simplified(name) in _RANKED["row"]


def names_a_time(name: str) -> bool:
    """Whether a column's name says that it holds times, which may count up as ids do."""
    return not names_an_id(name) and not _TIME_WORDS.isdisjoint([simplified(name), *_words(name)])


def usual_columns(names: list[str]) -> dict[str, int]:
    """The column that each role's best name picks, for the roles that have one."""
    # A matrix's row may have thousands of numbers, and no usual name ends in a digit.
    simple = {simplified(name): at for at, name in reversed(list(enumerate(names))) if not name[-1:].isdigit()}
    found = {}
    for role, stems in _RANKED.items():
        # Alone, a letter says little: `i` is the item beside `u`, and the row beside `j`.
        stems = [stem for stem in stems if stem not in _LETTERS or {"u", "i"} <= simple.keys()]
        endings = ("id", "", "ids", "s", "idx", "index", "name", "no") if role in ("row", "col") else ("",)
        spellings = (stem + ending for stem in stems for ending in endings if ending != "s" or stem not in _LETTERS)
        if best := next((name for name in spellings if name in simple), None):
            found[role] = simple[best]
    return found


def chosen_column(option: str, choice: str | int, names: list[str] | None, width: int) -> int:
    """The column that the user gave by name, or by number from 1."""
    for spelling in (str.strip, simplified):
        matches = [column for column, name in enumerate(names or ()) if spelling(name) == spelling(str(choice))]
        if len(matches) > 1:
            raise InputError(f"several columns are named {choice!r}; give dataset.{option} as a number from 1")
        if matches and not isinstance(choice, int):
            return matches[0]
    if str(choice).isdecimal() and 1 <= int(choice) <= width:
        return int(choice) - 1
    known = f"one of {names[:12]} or " if names else ""
    raise InputError(f"dataset.{option}={choice} is no column: give {known}a number from 1 to {width}")

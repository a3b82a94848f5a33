"""What cells mean: ids, values and times. Each distinct text is looked at once."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...methods.data.arrow import from_numpy, strings, to_numpy
from ...methods.data.labels import WORDS
from ...methods.kernels.arrays import Array
from ...methods.support.errors import InputError
from ..advice import setting
from ..errors import refusing
from ..ordering import guess_date_formats, read_dates
from ..triples import Ids
from . import percentages
from .options import Format, folded
from .words import MOST_WORDS, remedy

Locator = Callable[[int], str]
"""Names the place of a cell, given its position."""

_NUMBER = r"^[+-]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)(e[+-]?[0-9]+)?$"
_GROUPED = r"^[+-]?[1-9][0-9]{{0,2}}([{group}][0-9]{{3}})+([{mark}][0-9]*)?$"
_MAYBE_GROUPED = r"^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
_IS_NUMBER = re.compile(_NUMBER).match
_WHOLE = re.compile(r"(-?(?:0|[1-9][0-9]*))(?:\.0+)?|[1-9](?:\.[0-9]+)?e\+[0-9]{2}")


def as_text(cells: pa.Array) -> pa.Array:
    """The cells as text, with "" for a null."""
    with refusing("a column cannot be read as text", pa.ArrowNotImplementedError):
        (text := cells.cast(pa.string())).validate(full=True)  # Parquet does not check that its text is UTF-8
    return text.fill_null(strings([""])[0])


def coded(cells: pa.Array) -> pa.DictionaryArray:
    """The cells as positions among their distinct texts."""
    if pa.types.is_dictionary(cells.type) or pa.types.is_null(cells.type):
        cells = as_text(cells)
    encoded = pc.dictionary_encode(cells, null_encoding="encode")
    return pa.DictionaryArray.from_arrays(encoded.indices, as_text(encoded.dictionary), safe=False)


def clean_id(text: str) -> str:
    """Spaces around an id, and how its accents are composed, are not part of it."""
    return unicodedata.normalize("NFC", text.strip())


def _whole_number(text: str) -> str | None:
    """The digits of a whole number, also if it was written as a float: `101.0` by pandas, or `1e+05` by R."""
    if not (match := _WHOLE.fullmatch(text)):
        return None
    return match[1] or (str(int(number)) if (number := Decimal(text)) == int(number) else None)


def _has_floats(ids: Iterable[str]) -> bool:
    joined = "".join(ids)
    return ".0" in joined or "e+" in joined


def id_aliases(known: list[str], given: list[str]) -> dict[str, str]:
    """The `known` id for each of the `given` ones that is the same whole number spelled otherwise, as 101 is 101.0.

    Where either list has both spellings they are two ids. `007` is never `7`, nor `1.10` `1.1`.
    """
    if not _has_floats([*known, *given]):
        return {}
    spellings: dict[str | None, tuple[list[str], list[str]]] = {}
    for side, ids in enumerate((known, given)):
        for text in dict.fromkeys(ids):
            spellings.setdefault(_whole_number(text), ([], []))[side].append(text)
    spellings.pop(None, None)
    return {new[0]: old[0] for old, new in spellings.values() if len(old) == len(new) == 1 and old != new}


def natural_order(ids: Iterable[str]) -> list[str]:
    """Whole numbers by size, then the rest, so that a file of a named set is coded, and so split, like that set."""
    return sorted(sorted(ids), key=lambda text: len(text) if text.isascii() and text.isdigit() else np.inf)


def id_table(texts: list[str]) -> Ids:
    """The distinct ids, and the position of each text among them.

    If all are whole numbers and one is spelled in two ways, as when two exports were joined, all lose their `.0`.
    """
    cleaned = list(map(clean_id, texts))
    if _has_floats(cleaned):
        digits = {text: text and _whole_number(text) for text in set(cleaned)}
        if None not in digits.values() and len(set(digits.values())) < len(digits):
            cleaned = [str(digits[text]) for text in cleaned]
    positions = {text: position for position, text in enumerate(natural_order(set(cleaned)))}
    return Ids(np.array(list(positions), object), np.fromiter(map(positions.get, cleaned), np.int32, len(cleaned)))


def gather_ids(chunks: list[pa.DictionaryArray]) -> Ids:
    """The ids of a column that was read in batches."""
    merged = pc.dictionary_encode(pa.chunked_array([chunk.dictionary for chunk in chunks])).combine_chunks()
    ids, positions = id_table(merged.dictionary.to_pylist())
    tables = np.split(positions[to_numpy(merged.indices)], np.cumsum([len(chunk.dictionary) for chunk in chunks]))
    codes = [table[to_numpy(chunk.indices)] for table, chunk in zip(tables, chunks, strict=False)]
    return Ids(ids, np.concatenate(codes))


def peek_value(text: str, words: Mapping[str, float] = WORDS) -> float | None:
    """The value that a cell seems to hold, if any. It serves to work out a layout; `ValueReader` has the last word."""
    text = text.strip().lower().replace("\N{MINUS SIGN}", "-")
    if _IS_NUMBER(number := text.removesuffix("%").rstrip()):
        return float(number.replace(",", "."))
    return words.get(folded(text), float(text) if re.fullmatch("[+-]?inf(inity)?", text) else None)


def _is_typed(cells: pa.Array) -> bool:
    return bool(pa.types.is_floating(cells.type) or pa.types.is_integer(cells.type))


class ValueReader:
    """Turns batches of cells into numbers, with NaN for a blank. A batch has its `columns` end to end.

    `1,234` is a decimal only if some other value, like `3,5`, shows that commas are; so the verdict waits for `finish`.
    """

    def __init__(self, options: Format, columns: int = 1) -> None:
        self._options, self._decimal, self._blanks = options, options.decimal, strings(options.blanks)
        self._words, self._given_words = options.vocabulary, options.given_words
        self._blank_numbers = [number for number in map(peek_value, options.blanks) if number is not None]
        self._has_decimal_commas = self._has_text = False
        self._percentages = percentages.Percentages(options, columns)
        self._spellings: dict[float, set[str]] = {}
        self._ambiguous: dict[str, tuple[Locator, int, str]] = {}

    def read(self, cells: pa.Array, where: Locator) -> Array:
        """The values of one batch."""
        self._has_text |= not _is_typed(cells)
        values, signed = self._plain(cells), np.zeros(len(cells), bool)
        if values is None:
            encoded = coded(cells)
            values, signed = self._spelled(encoded.dictionary, to_numpy(encoded.indices), where)
        if self._blank_numbers:
            values = np.where(np.isin(values, self._blank_numbers), np.nan, values)
        if (infinite := np.isinf(values)).any():
            position = int(infinite.argmax())
            raise InputError(
                f"{where(position)}: the value {str(cells[position])!r} is not finite. If it stands for no value, set "
                + self._options.adding("missing", float(values[position]))
            )
        if (stray := self._percentages.stray(values, signed)) is not None:
            kinds = "is a percentage among bare numbers" if signed[stray] else "is a bare number among percentages"
            raise InputError(f"{where(stray)}: the value {str(cells[stray]).strip()!r} {kinds}; {percentages.ADVICE}")
        return values

    @property
    def labels(self) -> tuple[str, str] | None:
        """How no and yes were spelled. Of several ways, the first in the alphabet, whatever the lines' order."""
        if sorted(self._spellings) not in ([0, 1], [-1, 1]):
            return None
        return min(self._spellings[min(self._spellings)]), min(self._spellings[1])

    @property
    def notes(self) -> tuple[str, ...]:
        """What the user should know of how the values were read."""
        return self._percentages.notes

    @property
    def options_used(self) -> frozenset[str]:
        """The options that have had a say. Numbers that a file stores as such have no decimal mark."""
        has_words = any(folded(text) in self._given_words for texts in self._spellings.values() for text in texts)
        return frozenset(["decimal"] * self._has_text + ["words"] * has_words + ["percent"] * self._percentages.found)

    def finish(self) -> None:
        """Refuse a number whose mark is still ambiguous after the last batch."""
        if ambiguous := self._ambiguous.get("." if self._has_decimal_commas else ","):
            where, position, text = ambiguous
            raise InputError(
                f"{where(position)}: {text!r} may be a decimal or have a thousands separator; "
                "name the decimal mark with dataset.decimal=comma or dataset.decimal=point"
            )

    def _plain(self, cells: pa.Array) -> Array | None:
        """Typed numbers, and long runs of ordinary ones, need no look at their spelling."""
        typed = _is_typed(cells)
        if self._given_words:  # which may be numbers too, as in {1:1,6:0}
            return None
        if typed or (len(cells) > 10_000 and self._decimal != "comma" and not self._has_decimal_commas):
            with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
                if typed or pa.types.is_string(cells.type):
                    return to_numpy(cells.cast(pa.float64(), safe=False))
        return None

    def _spelled(self, distinct: pa.Array, codes: Array, where: Locator) -> tuple[Array, Array]:
        """The cells' values, and which of them have a percent sign."""
        texts = pc.replace_substring(pc.utf8_lower(pc.utf8_trim_whitespace(distinct)), "\N{MINUS SIGN}", "-")

        def matching(pattern: str) -> Array:
            return to_numpy(pc.match_substring_regex(texts, pattern))

        def first(chosen: Array) -> tuple[Locator, int, str]:
            position = int(chosen[codes].argmax())
            return where, position, distinct[codes[position]].as_py()

        blank = to_numpy(pc.is_in(texts, self._blanks))
        keys = strings(map(folded, texts.to_pylist())) if self._given_words else texts
        words = from_numpy(np.array([*self._words.values()])).take(pc.index_in(keys, strings(self._words)))
        texts, signed = percentages.without_signs(texts)
        signed = signed & ~to_numpy(words.is_valid())
        if self._decimal:
            mark, group = ".," if self._decimal == "point" else ",."
            grouped = matching(_GROUPED.format(mark=mark, group=group))
            texts = pc.if_else(from_numpy(grouped), pc.replace_substring(texts, group, ""), texts)
            numeric = matching(_NUMBER.replace(group + mark, mark).replace(mark + group, mark))
        else:
            numeric, ambiguous, commas = matching(_NUMBER), matching(_MAYBE_GROUPED), matching(",")
            self._has_decimal_commas |= bool((numeric & commas & ~ambiguous).any())
            for mark, chosen in ((",", ambiguous & commas), (".", ambiguous & ~commas)):
                if mark not in self._ambiguous and chosen.any():
                    self._ambiguous[mark] = first(chosen)
        numbers = pc.if_else(from_numpy(numeric), pc.replace_substring(texts, ",", "."), strings(["nan"])[0])
        for text, value in zip(distinct.filter(words.is_valid()), words.drop_null(), strict=True):
            self._spellings.setdefault(value.as_py(), set()).add(text.as_py().strip())
        values = np.where(blank, np.nan, to_numpy(pc.coalesce(words, numbers.cast(pa.float64()))))
        if (bad := np.isnan(values) & ~blank).any():
            _, position, text = first(bad)
            strays = [text.strip() for text in (text, *distinct.filter(bad)[: 9 * MOST_WORDS].to_pylist())]
            unique = list({folded(stray): stray for stray in strays}.values())
            if len(unique) > 1 and {"", "none"} <= set(texts.filter(from_numpy(blank)).to_pylist()):
                unique.append("None")  # beside true blanks it is an answer, as in None, Mild, Severe
            advice = remedy(unique, bad[codes].sum() / (~blank[codes]).sum(), self._options)
            raise InputError(f"{where(position)}: the value {text[:80]!r} is not a finite number or yes/no. {advice}")
        return self._percentages.scaled(values, signed)[codes], signed[codes]


def read_times(cells: pa.ChunkedArray, time_format: str | None, where: Locator) -> Array:
    """Numbers that are in the order of the cells' timestamps or dates."""
    if time_format is None and not cells.null_count:
        with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
            exact = pa.int64() if pa.types.is_timestamp(cells.type) else pa.float64()
            if np.isfinite(numbers := cells.cast(exact, safe=False).to_numpy()).all():
                return np.asarray(numbers)
    import pandas as pd

    encoded = coded(cells.combine_chunks())
    texts, codes = pd.Index(pc.utf8_trim_whitespace(encoded.dictionary).to_pylist()), encoded.indices.to_numpy()
    year_first = re.match(r"\d{4}-\d\d-\d\d", texts[0])
    formats = [time_format] if time_format else ["ISO8601"] if year_first else guess_date_formats(texts[0])
    with refusing("dataset.time_format cannot be used", re.error):
        readings = [read_dates(texts, form) for form in formats]
    readings = readings or [pd.to_numeric(texts, errors="coerce")]
    ranks = [reading.factorize(sort=True)[0] for reading in readings]
    whole = [rank for rank in ranks if rank.min() >= 0]
    if not whole:
        position = max(int(rank[codes].argmin()) for rank in ranks)
        raise InputError(f"{where(position)}: {texts[codes[position]]!r} is not a time; see dataset.time_format")
    if not np.array_equal(whole[0], whole[-1]):
        raise InputError(
            f"dates like {texts[0]!r} may have the day or the month first; "
            f"set {' or '.join(setting('dataset.time_format', form) for form in formats)}"
        )
    return np.asarray(whole[0][codes])

"""Tables as text: formatted cells, and Markdown. Nothing in a cell is ever read as markup."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from .schema import Value
from .studies import Table

PLUS_MINUS = " ± "
# An underscore inside a word is plain text in CommonMark.
_MARKDOWN_SPECIAL = re.compile(r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|(?<=\d)[.)](?= )")


def number(value: float, digits: int = 4, *, like: float = 0.0) -> str:
    """`digits` significant digits, or the decimals that `like` would get. Integer digits all stay; NaN is blank."""
    if math.isnan(value):
        return ""
    if value == 0 or math.isinf(value):
        return f"{value + 0.0:g}"
    exponent = int(f"{like or value:.{digits - 1}e}".partition("e")[2])
    return f"{value:z,.{max(0, digits - 1 - exponent)}f}" if -6 < exponent < 9 else f"{value:.{digits - 1}e}"


def one_line(text: str) -> str:
    """Text without line breaks or control characters, which tables and SVG cannot hold."""
    line = " ".join(text.split())
    return line if line.isprintable() else "".join(char if char.isprintable() else "?" for char in line)


def fixed(value: float, decimals: int) -> str:
    """A number with that many decimals. One too small to show reads "<0.01", or "0.00" if it is not positive."""
    if not abs(value) < 1e9:  # NaN, or too long to write out
        return number(value)
    return f"<{10**-decimals:.{decimals}f}" if value > 0 == round(value, decimals) else f"{value:z,.{decimals}f}"


def listing(names: Sequence[str], most: int = 4) -> str:
    """Names as in "a, b and c". Of more than `most`, the last are only counted."""
    kept = [*names[: most - 1], f"{len(names) - most + 1} others"] if len(names) > most else list(names)
    return " and ".join(filter(None, [", ".join(kept[:-1]), *kept[-1:]]))


def paragraph(sentences: Iterable[str]) -> str:
    """The sentences in a row. One that does not apply is given as "", and left out."""
    return " ".join(filter(None, sentences))


def setting(value: Value) -> str:
    """An option's value, much as it would be typed."""
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    if isinstance(value, float):
        return f"{value:.0f}" if 1000 <= abs(value) < 1e9 else f"{value:z.3g}"
    return str(value)


@dataclass(frozen=True, kw_only=True)
class Shown:
    """A table as every format displays it. `numeric` columns align to the right; `bold` holds (row, column) pairs."""

    headings: list[str]
    rows: list[list[str]]
    numeric: list[bool]
    bold: frozenset[tuple[int, int]]
    missing: str


def shown(table: Table) -> Shown:
    """Format the cells, and join each margin to its value."""
    digits = table.digits if isinstance(table.digits, tuple) else (table.digits,) * len(table.columns)
    kept = [index for index in range(len(table.columns)) if index not in table.margins]
    rows = []
    for row in table.rows:
        texts = [_cell(value, digits[index], table.decimals.get(index)) for index, value in enumerate(row)]
        for index in table.margins:
            texts[index - 1] += PLUS_MINUS + texts[index] if texts[index] else ""
        rows.append([texts[index] or table.missing for index in kept])
    return Shown(
        headings=[one_line(table.columns[index]) for index in kept],
        rows=rows,
        numeric=[not any(isinstance(row[index], str | bool) for row in table.rows) for index in kept],
        bold=frozenset((row, kept.index(column)) for row, column in table.bold),
        missing=table.missing,
    )


def _cell(value: Value, digits: int, decimals: int | None) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, float):
        return number(value, digits) if decimals is None else fixed(value, decimals)
    return one_line(value or "")


def _markdown(text: str) -> str:
    return _MARKDOWN_SPECIAL.sub(r"\\\g<0>", one_line(text))


def to_markdown(table: Table) -> str:
    """The table in Markdown, under its title and above its note."""
    view = shown(table)
    rows = [list(map(_markdown, view.headings)), ["---:" if right else "---" for right in view.numeric]]
    for index, row in enumerate(view.rows):
        texts = [cell if right else _markdown(cell) for cell, right in zip(row, view.numeric, strict=True)]
        rows.append([f"**{text}**" if (index, at) in view.bold else text for at, text in enumerate(texts)])
    body = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    return f"### {_markdown(table.title)}\n\n{body}" + (f"\n{_markdown(table.note)}\n" if table.note else "")

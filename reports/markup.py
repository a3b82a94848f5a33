"""Tables as text: formatted cells, Markdown and LaTeX. Nothing in a cell is ever read as markup."""

import math
import re
import unicodedata

from .schema import Value
from .studies import Table

# An underscore inside a word is plain text in CommonMark.
_MARKDOWN_SPECIAL = re.compile(r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|(?<=\d)[.)](?= )")
_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi mathit{o} pi rho varsigma sigma tau "
    "upsilon phi chi psi omega"
)
_LATEX = {
    **{char: "\\" + char for char in "#$%&_{}"},
    # After a row's closing \\, these would be read as its options.
    **{char: "{" + char + "}" for char in "[]*"},
    **{chr(0x3B1 + index): f"$\\{name}$" for index, name in enumerate(_GREEK.split())},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    "'": r"\textquotesingle{}",
    "\N{INFINITY}": r"$\infty$",
    "\N{LESS-THAN OR EQUAL TO}": r"$\leq$",
    "\N{GREATER-THAN OR EQUAL TO}": r"$\geq$",
    "\N{EN DASH}": r"\textendash{}",
}


def number(value: float, digits: int = 4, *, like: float = 0.0) -> str:
    """`digits` significant digits, or the decimals that `like` would get. Integer digits all stay; NaN is blank."""
    if math.isnan(value):
        return ""
    if value == 0 or math.isinf(value):
        return f"{value + 0.0:g}"
    exponent = int(f"{like or value:.{digits - 1}e}".partition("e")[2])
    return f"{value:,.{max(0, digits - 1 - exponent)}f}" if -6 < exponent < 9 else f"{value:.{digits - 1}e}"


def one_line(text: str) -> str:
    """Text without line breaks or control characters, which tables and SVG cannot hold."""
    return "".join(char if char.isprintable() else "?" for char in " ".join(text.split()))


def _cell(value: Value, digits: int) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}" if abs(value) > 9999 else str(value)
    return number(value, digits) if isinstance(value, float) else one_line(value or "")


def cells(table: Table) -> list[list[str]]:
    """The table's rows as they are displayed."""
    digits = table.digits if isinstance(table.digits, tuple) else (table.digits,) * len(table.columns)
    return [list(map(_cell, row, digits, strict=False)) for row in table.rows]


def numeric_columns(table: Table) -> list[bool]:
    """Which columns hold only numbers, and so are aligned to the right."""
    return [not any(isinstance(row[index], str | bool) for row in table.rows) for index in range(len(table.columns))]


def _markdown(text: str) -> str:
    return _MARKDOWN_SPECIAL.sub(r"\\\g<0>", one_line(text))


def to_markdown(table: Table) -> str:
    """The table in Markdown, under its title and above its note."""
    numeric = numeric_columns(table)
    rows = [
        [_markdown(column) for column in table.columns],
        ["---:" if right else "---" for right in numeric],
        *(
            [cell if right else _markdown(cell) for cell, right in zip(row, numeric, strict=True)]
            for row in cells(table)
        ),
    ]
    body = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    return f"### {_markdown(table.title)}\n\n{body}" + (f"\n{_markdown(table.note)}\n" if table.note else "")


def _latex_char(char: str) -> str:
    if char in _LATEX:
        return _LATEX[char]
    accented = unicodedata.normalize("NFD", char)[0].isascii()
    if ord(char) < 0x100 or (ord(char) < 0x180 and accented):
        return char
    # pdfLaTeX stops at a character that it has no font for; XeLaTeX and LuaLaTeX do not.
    return rf"\ifdefined\Umathchar {char}\else(U+{ord(char):04X})\fi{{}}"


def _latex(text: str) -> str:
    return re.sub(r"([-,])(?=\1)", r"\1{}", "".join(map(_latex_char, one_line(text))))


def to_latex(table: Table) -> str:
    """A bare tabular to `\\input`, with the title and note as comments."""
    numeric = numeric_columns(table)
    body = [
        " & ".join(
            cell.replace("-", "$-$") if right else _latex(cell) for cell, right in zip(row, numeric, strict=True)
        )
        for row in cells(table)
    ]
    lines = [
        *(f"% {_latex(text)}" for text in (table.title, table.note) if text),
        r"% Needs \usepackage{booktabs} and \usepackage[T1]{fontenc}.",
        r"\begin{tabular}{" + "".join("r" if right else "l" for right in numeric) + "}",
        r"\toprule",
        " & ".join(map(_latex, table.columns)) + r" \\",
        r"\midrule",
        *(row + r" \\" for row in body),
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"

"""Tables in LaTeX that fit a paper's text width, and need no package but booktabs. Users' text stays text."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache

from .formulas import GREEK, mathematics, pieces
from .layout import Block, blocks
from .markup import PLUS_MINUS, Shown, one_line, shown
from .studies import Table

TEXT_WIDTH = 5.5 * 72.27
"""In TeX's points."""
_PADDING = 4
_SIZES = (9, 8)

_ESCAPES = {
    **{char: "\\" + char for char in "#$%&_{}"},
    # After a row's closing \\, these would be read as its options.
    **{char: "{" + char + "}" for char in "[]*"},
    **{chr(0x3B1 + index): f"$\\{name}$" for index, name in enumerate(GREEK)},
    "\N{GREEK SMALL LETTER OMICRON}": "$o$",
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    "'": r"\textquotesingle{}",
    "±": r"$\pm$",
    "\N{INFINITY}": r"$\infty$",
    "\N{LESS-THAN OR EQUAL TO}": r"$\leq$",
    "\N{GREATER-THAN OR EQUAL TO}": r"$\geq$",
    "\N{EN DASH}": r"\textendash{}",
}
# Widths in Computer Modern, which is wider than Times, in ems and rounded up. A hyphen may become a minus sign.
_EMS = {
    char: width
    for chars, width in (
        ("il.,:;'!|[]", 0.28),
        ("fj ", 0.34),
        ("rst()I", 0.4),
        ("cez", 0.45),
        ("0123456789ago/", 0.5),
        ("bdhknpquvxy", 0.56),
        ("%&@mM", 0.92),
        ("W<>", 1.07),
    )
    for char in chars
}
# Mathematics needs more room than the text for these.
_TIGHT_OPERATOR = re.compile(r"\S[=<>+*]")
_EXPONENT = re.compile(r"\de[-+]?\d")


def _has_glyph(char: str) -> bool:
    accented = unicodedata.normalize("NFD", char)[0].isascii()
    return char in _ESCAPES or ord(char) < 0x100 or (ord(char) < 0x180 and accented)


@cache
def _ems(char: str) -> float:
    return _EMS.get(char, 0.79 if char.isascii() or char == "±" else 1.05) if _has_glyph(char) else 6.0


@cache
def _char(char: str) -> str:
    # pdfLaTeX stops at a character that it has no font for; XeLaTeX and LuaLaTeX do not.
    fallback = rf"\ifdefined\Umathchar {char}\else(U+{ord(char):04X})\fi{{}}"
    return _ESCAPES.get(char, char) if _has_glyph(char) else fallback


def _escaped(text: str) -> str:
    return re.sub(r"([-,])(?=\1)", r"\1{}", "".join(map(_char, text)))


def _number(text: str, bold: bool) -> str:
    value, *margin = (mathematics(part)[1:-1] for part in text.split(PLUS_MINUS))
    return "$" + r" \pm ".join([rf"\mathbf{{{value}}}" if bold else value, *margin]) + "$"


@dataclass(frozen=True, kw_only=True)
class _Typesetter:
    """Sets one table at one font size. `names` matches the users' own text, in which no formula is looked for."""

    table: Shown
    size: int
    formulas: bool
    names: re.Pattern[str]

    def width(self, text: str) -> float:
        """An upper bound in points, which leaves a number room to be bold. Small fonts are wider for their size."""
        bold = 0.08 * len(text.partition(PLUS_MINUS)[0]) if self.table.bold else 0.0
        spacing = 0.56 * len(_TIGHT_OPERATOR.findall(text)) if self.formulas else 0.0
        return (self.size + 0.5) * (sum(map(_ems, text)) + 2 * len(_EXPONENT.findall(text)) + spacing + bold)

    def text(self, text: str, room: float = TEXT_WIDTH) -> str:
        parts = []
        for position, part in enumerate(self.names.split(text)):
            for piece, is_formula in pieces(part) if self.formulas and position % 2 == 0 else [(part, False)]:
                # TeX breaks a formula after a relation. One that would still stick out stays text.
                fits = is_formula and all(self.width(side) <= room for side in re.split("(?<==) ", piece))
                parts.append(mathematics(piece) if fits else self._breakable(piece, room))
        return "".join(parts)

    def _breakable(self, text: str, room: float) -> str:
        words = text.split(" ")
        return " ".join(_escaped(w) if self.width(w) <= room else r"\allowbreak{}".join(map(_char, w)) for w in words)

    def _cell(self, row: int, column: int, room: float) -> str:
        text, bold = self.table.rows[row][column], (row, column) in self.table.bold
        if self.table.numeric[column] and text not in ("", self.table.missing):
            return _number(text, bold)
        cell = rf"\textbf{{{self.text(text, room)}}}" if bold else self.text(text, room)
        return cell if self.width(text) <= room else rf"\parbox[t]{{{room:.1f}pt}}{{\raggedright\strut {cell}\strut}}"

    def _heading(self, column: int, room: float) -> str:
        text = self.table.headings[column]
        if self.width(text) <= room:
            return self.text(text)
        ragged = r"\raggedleft" if self.table.numeric[column] else r"\raggedright"
        return rf"\parbox[b]{{{room:.1f}pt}}{{{ragged}\strut {self.text(text, room)}\strut}}"

    def blocks(self) -> list[Block]:
        return blocks(self.table, TEXT_WIDTH - 2, 2 * _PADDING, self.width)

    def tabular(self, block: Block) -> list[str]:
        widths = block.widths.items()
        return [
            r"\begin{tabular}{" + "".join("r" if self.table.numeric[column] else "l" for column, _ in widths) + "}",
            r"\toprule",
            " & ".join(self._heading(*column) for column in widths) + r" \\",
            r"\midrule",
            *(" & ".join(self._cell(row, *column) for column in widths) + r" \\" for row in block.rows),
            r"\bottomrule",
            r"\end{tabular}%",
        ]


def to_latex(table: Table, *, label: str = "", formulas: bool = False, names: Collection[str] = ()) -> str:
    """A table to `\\input`, at most 5.5 inches wide: text wraps, and too many columns continue in a block below.

    With a `label`, the title and note are its caption; otherwise they are comments. With `formulas`, plain formulas in
    its text are set as mathematics, except within `names`.
    """
    exempt = "|".join(re.escape(one_line(name)) for name in sorted(filter(None, names), key=len, reverse=True))
    view, pattern = shown(table), re.compile(rf"(?<!\w)({exempt or '(?!)'})(?!\w)")
    for size in _SIZES:
        setter = _Typesetter(table=view, size=size, formulas=formulas, names=pattern)
        if len(found := setter.blocks()) == 1:
            break
    body = setter.tabular(found[0])
    for block in found[1:]:
        body += [r"\\ \noalign{\medskip}", *setter.tabular(block)]
    if len(found) > 1:
        body = [r"\begin{tabular}{@{}l@{}}", *body, r"\end{tabular}%"]
    font = rf"\fontsize{{{size}}}{{{size + 2}}}\selectfont\frenchspacing\setlength{{\tabcolsep}}{{{_PADDING}pt}}"
    body = ["{" + font + "%", *body, "}%"]
    caption = " ".join(map(_escaped, map(one_line, filter(None, (f"{table.title}.", table.note)))))
    if label:
        # Unlike a float, this can stand anywhere, in the user's own table environment too.
        opening = r"\begin{minipage}{\linewidth}\centering\expandafter\def\csname @captype\endcsname{table}"
        body = [opening, rf"\caption{{{caption}}}\label{{{label}}}\smallskip", *body, r"\end{minipage}%"]
    comments = [] if label else [f"% {_escaped(one_line(text))}" for text in (table.title, table.note) if text]
    return (
        "\n".join([*comments, r"% Needs \usepackage{booktabs} and \usepackage[T1]{fontenc}.", r"\noindent", *body])
        + "\n"
    )

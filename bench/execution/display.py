"""What a run shows in the terminal. Users' text is never read as markup."""

import io
import os
import sys
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.status import Status
from rich.table import Table
from rich.text import Text

from ...reports import studies
from ...reports.layout import blocks
from ...reports.markup import one_line, shown

_GAP = 2
_activity: ContextVar[tuple[Status, str] | None] = ContextVar("activity", default=None)


def _console() -> Console:
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors != "backslashreplace":
        sys.stdout.reconfigure(errors="backslashreplace")  # a console in cp1252 lacks most of the world's letters
    return Console(markup=False, emoji=False, highlight=False)


def say(text: str = "", *, wrap: bool = True) -> None:
    """Print text. Where the width is known, long lines break between words, so that a path stays whole."""
    console = _console()
    if wrap and (console.is_terminal or "COLUMNS" in os.environ):
        text = "\n".join(_wrapped(line, console.width) for line in text.split("\n"))
    console.print(text, soft_wrap=True)


def _wrapped(line: str, width: int) -> str:
    indent = " " * (len(line) - len(line.lstrip()) + 2)
    return textwrap.fill(line, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False)


def complain(text: str) -> None:
    """One line on standard error."""
    print(" ".join(filter(None, map(str.strip, text.splitlines()))), file=sys.stderr)


@contextmanager
def activity(label: str) -> Iterator[None]:
    """A live line for work in progress, on a terminal only."""
    with _console().status(Text(label), refresh_per_second=4) as status:
        token = _activity.set((status, label))
        try:
            yield
        finally:
            _activity.reset(token)


def detail(text: str) -> None:
    """Add to the live line, if there is one."""
    if (current := _activity.get()) is not None:
        status, label = current
        status.update(Text(f"{label}: {text}"))


def table(source: studies.Table) -> None:
    """Print a table within the terminal's width: text wraps, and too many columns continue in a block below."""
    view, console = shown(source), _console()
    say(f"\n{one_line(source.title)}")
    for number, block in enumerate(blocks(view, console.width + _GAP, _GAP, cell_len)):
        grid = Table(box=box.SIMPLE_HEAD, show_edge=False, padding=(0, _GAP - 1, 0, 0), pad_edge=False)
        for column, width in block.widths.items():
            justify: Literal["right", "left"] = "right" if view.numeric[column] else "left"
            grid.add_column(view.headings[column], width=int(width + 1e-3), justify=justify, overflow="fold")
        for row in block.rows:
            grid.add_row(*(Text(view.rows[row][i], "bold" if (row, i) in view.bold else "") for i in block.widths))
        console.print(*["\n"] * (number > 0), grid, sep="", end="")

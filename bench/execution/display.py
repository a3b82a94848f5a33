"""What a run shows in the terminal. Users' text is never read as markup."""

import io
import os
import shutil
import sys
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Literal, TextIO

from ...reports import studies
from ...reports.layout import blocks
from ...reports.markup import one_line, shown

if TYPE_CHECKING:  # plain lines need no Rich, which takes longer to print one than a stored fit takes to load
    from rich.console import Console
    from rich.status import Status

_GAP = 2
_CURSOR_CODES = dict.fromkeys(map(ord, "\a\b\v\f\r"))
_activity: ContextVar[tuple[Status, str] | None] = ContextVar("activity", default=None)


def _console() -> Console:
    from rich.console import Console

    class Lenient(Console):
        def on_broken_pipe(self) -> None:  # Rich would exit
            _discard(sys.stdout)
            self.quiet = True

    return Lenient(markup=False, emoji=False, highlight=False)


def say(text: str = "", *, wrap: bool = True) -> None:
    """Print text. Where the width is known, long lines break between words, so that a path stays whole."""
    if wrap and (_is_terminal() or "COLUMNS" in os.environ):
        width = shutil.get_terminal_size().columns
        text = "\n".join(_wrapped(line, width) for line in text.split("\n"))
    _print(text.translate(_CURSOR_CODES), sys.stdout)


def _print(text: str, stream: TextIO) -> None:
    try:
        print(text, file=stream, flush=True)
    except BrokenPipeError:
        _discard(stream)


def _discard(stream: TextIO) -> None:
    """Its reader has left, as `head` does. The run goes on to write its files, and what it prints goes nowhere."""
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())


def _is_terminal() -> bool:
    return sys.stdout is not None and sys.stdout.isatty()


def escape_missing_letters() -> None:
    """From now on, print as an escape what the console cannot show. One in cp1252 lacks most of the world's letters."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def _wrapped(line: str, width: int) -> str:
    indent = " " * (len(line) - len(line.lstrip()) + 2)
    return textwrap.fill(line, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False)


def complain(text: str) -> None:
    """One line on standard error."""
    _print(" ".join(filter(None, map(str.strip, text.splitlines()))), sys.stderr)


@contextmanager
def activity(label: str) -> Iterator[None]:
    """A live line for work in progress, on a terminal only."""
    if not _is_terminal():
        yield
        return
    from rich.text import Text

    with _console().status(Text(label), refresh_per_second=4) as status:
        token = _activity.set((status, label))
        try:
            yield
        finally:
            _activity.reset(token)


def detail(text: str) -> None:
    """Add to the live line, if there is one."""
    if (current := _activity.get()) is not None:
        from rich.text import Text

        status, label = current
        status.update(Text(f"{label}: {text}"))


def table(source: studies.Table) -> None:
    """Print a table within the terminal's width: text wraps, and too many columns continue in a block below."""
    from rich import box
    from rich.cells import cell_len
    from rich.table import Table
    from rich.text import Text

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

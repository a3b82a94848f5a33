"""What a run shows in the terminal. Users' text is never read as markup."""

import os
import sys
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

from rich import box
from rich.console import Console
from rich.status import Status
from rich.table import Table
from rich.text import Text

_activity: ContextVar[tuple[Status, str] | None] = ContextVar("activity", default=None)


def _console() -> Console:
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


def table(title: str, columns: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Print a table of cells that are already formatted."""
    grid = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 1, 0, 0), pad_edge=False)
    for row in rows:
        grid.add_row(*row)
    console = _console()
    console.width = 1000  # in a narrow terminal, long lines are better than names cut short
    say(f"\n{title}")
    console.print(grid)

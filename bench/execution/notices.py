"""Warnings as a user of the command line sees them, whichever process they arise in."""

import warnings

from . import display


def show_warnings_as_lines() -> None:
    """From now on, print each warning as one line, with no place in the source."""
    warnings.showwarning = lambda message, *_, **__: display.complain(f"warning: {message}")

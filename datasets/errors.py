"""Turning a library's complaint about the user's file into a refusal."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from ..methods.support.errors import InputError

DAMAGED_ARCHIVE = (EOFError, zipfile.BadZipFile, zlib.error)
"""What `zipfile` raises for damaged bytes. Our own code raises none of these."""


@contextmanager
def refusing(what: str, *kinds: type[Exception]) -> Iterator[None]:
    """Report a `ValueError`, or an error of these other kinds, as an `InputError` that starts with `what`.

    It goes around a library's call alone, since a `ValueError` from our own code is a bug.
    """
    kinds = (ValueError, *kinds)
    try:
        yield
    except kinds as error:
        raise InputError(f"{what}: {first_line(error)}") from None


def first_line(error: Exception) -> str:
    """What an error says, without the details that libraries list below it."""
    return str(error).partition("\n")[0]

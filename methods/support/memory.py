"""Refusing, before the work starts, what cannot be held."""

from .errors import InputError


class TooLargeError(InputError, MemoryError):
    """The work would need more memory than is available."""


def require_memory(size: float, what: str, remedy: str) -> None:
    """Refuse at once `size` bytes that the system would grant, and then kill us for touching."""
    import psutil

    if size > (available := psutil.virtual_memory().available):
        raise TooLargeError(
            f"{what} would take {size / 1e9:,.1f} GB of memory, and {available / 1e9:.1f} GB are available; {remedy}"
        )

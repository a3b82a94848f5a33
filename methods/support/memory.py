"""Refusing, before the work starts, what cannot be held."""

from .errors import InputError
from .limits import memory_left

_NEGLIGIBLE = 1 << 22
"""Asking the system takes longer than the work that needs fewer bytes."""


class TooLargeError(InputError, MemoryError):
    """The work would need more memory than is available."""


def require_memory(size: float, what: str, remedy: str) -> None:
    """Refuse at once `size` bytes that the system would grant, and then kill us for touching."""
    if size < _NEGLIGIBLE:
        return
    import psutil

    machine, job = psutil.virtual_memory().available, memory_left()
    if size > min(machine, job):
        available = f"{_gigabytes(min(machine, job))} are available" + " to this container or job" * (job < machine)
        raise TooLargeError(f"{what} would take {_gigabytes(size)} of memory, and {available}; {remedy}")


def _gigabytes(size: float) -> str:
    return f"{size / 1e9:,.{1 if size >= 1e10 else 2}f} GB"

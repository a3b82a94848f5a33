"""Refusing, before the work starts, data that cannot be held."""

from ..methods.support.memory import TooLargeError, require_memory

MAX_RATINGS = 1_000_000_000
"""Ten times the Netflix Prize data."""

BYTES_PER_RATING = 56
"""The most that reading, sorting and splitting hold at once."""


def require_room(ratings: float, what: str) -> None:
    """Refuse `what` if it has more ratings than the limit, or than the available memory holds."""
    size = f"{what} has about {ratings:,.0f} ratings"
    if ratings > MAX_RATINGS:
        raise TooLargeError(f"{size}, and the limit is {MAX_RATINGS:,}; use a sample")
    require_memory(ratings * BYTES_PER_RATING, f"{size}, which", "use a sample or a larger machine")

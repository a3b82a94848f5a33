"""Words that messages and reports share."""


def counted(count: int, noun: str) -> str:
    """A count with its noun, like "1 cell" or "2,000 cells"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"

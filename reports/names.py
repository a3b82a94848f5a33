"""The names that a reader sees for methods and data sets: their titles, with as little added as tells them apart."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

_VARIANT = re.compile(r" \(([\w.]+=.*)\)$", re.DOTALL)
_BETWEEN_OPTIONS = re.compile(r", (?=[\w.]+=)")


def split(name: str) -> tuple[str, list[str]]:
    """A name such as "trace (rank=5, tol=0.1)" as its stem and its options."""
    found = _VARIANT.search(name)
    return (name[: found.start()], _BETWEEN_OPTIONS.split(found[1])) if found else (name, [])


def joined(stem: str, options: Iterable[str]) -> str:
    """The reverse of `split`."""
    return f"{stem} ({variant})" if (variant := ", ".join(options)) else stem


def for_readers(titles: dict[str, str]) -> dict[str, str]:
    """A distinct name for each key, given its title or "". Keys of one title keep the options in which they differ."""
    options: dict[str, list[set[str]]] = defaultdict(list)
    for key, title in titles.items():
        options[title].append(set(split(key)[1]))
    common = {title: set.intersection(*found) for title, found in options.items()}
    names = {
        key: joined(title, (option for option in split(key)[1] if option not in common[title])) if title else key
        for key, title in titles.items()
    }
    counts = Counter(names.values())
    return {key: name if counts[name] == 1 or name == key else f"{name} [{key}]" for key, name in names.items()}

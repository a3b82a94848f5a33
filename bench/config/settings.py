"""One composed configuration, typed. conf/config.yaml describes each key."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from .components import Spec

Catalog = Callable[[str, str], Spec]
"""Finds a config by group and name, as in `catalog("method", "trace")`."""


@dataclass(frozen=True, kw_only=True)
class Selection:
    """The methods, or the data sets, of a run: the one that was named, or else those listed.

    `options` were given without naming one, and so are meant for all that are listed.
    """

    named: Spec | None
    listed: tuple[Spec, ...]
    options: Mapping[str, Any]


@dataclass(frozen=True, kw_only=True)
class Settings:
    task: Spec
    methods: Selection
    datasets: Selection
    studies: tuple[Spec, ...]
    title: str
    seed: int
    repeats: int | None
    threads: int | None
    skip_missing: bool
    output: str | None
    store: str | None
    fresh: bool
    typed: frozenset[str] = frozenset()
    """The keys that the command line gives a value, such as "repeats" or "dataset.folds"."""
    from_experiment: frozenset[str] = frozenset()
    """The keys that the experiment sets, and that the command line leaves alone."""
    only_studies: bool = False
    """Whether the experiment, taken by itself, runs studies and compares no methods."""

    def __post_init__(self) -> None:
        for key, least in (("seed", 0), ("repeats", 1), ("threads", 1)):
            value = getattr(self, key)
            if value is not None and value < least:
                raise ValueError(f"{key} must be at least {least}, not {value}")

"""One composed configuration, typed. conf/config.yaml describes each key."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import PlainSerializer

from ...methods.support.checks import Checked, Count, Seed
from .components import Spec

Catalog = Callable[[str, str], Spec]
"""Finds a config by group and name, as in `catalog("method", "trace")`."""
Keys = Annotated[frozenset[str], PlainSerializer(sorted)]


@dataclass(frozen=True, kw_only=True)
class Selection:
    """The methods, or the data sets, of a run: the one that was named, or else those listed.

    `options` were given without naming one, and so are meant for all that are listed.
    """

    named: Spec | None
    listed: tuple[Spec, ...]
    options: Mapping[str, Any]
    budget: int | None = None
    """The number of trials that replaces each method's own."""
    left_out: tuple[tuple[Spec, str], ...] = ()
    """Those of a ready-made list that refuse `options`, each with its reason."""


@dataclass(frozen=True, kw_only=True)
class Settings(Checked):
    """One configuration: the whole of a plain run, or one point of a sweep."""

    task: Spec
    methods: Selection
    datasets: Selection
    studies: tuple[Spec, ...]
    title: str
    focal: str | None
    ranking: bool
    seed: Seed
    repeats: Count | None
    threads: Count | None
    skip_missing: bool
    output: str | None
    store: str | None
    fresh: bool
    typed: Keys = frozenset()
    """The keys that the command line gives a value, such as "repeats" or "dataset.folds"."""
    from_experiment: Keys = frozenset()
    """The keys that the experiment sets, and that the command line leaves alone."""
    swept: Mapping[str, Any] = field(default_factory=dict)
    """The value at this point of each key that is swept."""
    only_studies: bool = False
    """Whether the experiment, taken by itself, runs studies and compares no methods."""

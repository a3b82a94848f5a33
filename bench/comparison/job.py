"""What the command line hands to a task."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..config import selection
from ..config.components import Spec
from ..config.settings import Catalog, Settings
from ..execution import display
from ..execution.output import Output

if TYPE_CHECKING:
    from ...datasets.dataset import Dataset
    from ..execution.context import Launcher


class Incomplete(Exception):
    """The task ran to its end, but some of it failed."""


@dataclass(frozen=True, kw_only=True)
class Job:
    """`sweep` has one `Settings` for each point of a multirun, and otherwise just one."""

    sweep: tuple[Settings, ...]
    catalog: Catalog
    destination: Output
    command: str
    plugin_folders: tuple[str, ...]
    launcher: Launcher | None

    @property
    def settings(self) -> Settings:
        if len(self.sweep) > 1:
            raise ValueError(f"task={self.sweep[0].task.name} takes one configuration; only task=compare can sweep")
        return self.sweep[0]

    @property
    def named_dataset(self) -> bool:
        return self.settings.datasets.named is not None

    @property
    def output(self) -> Path:
        return self.destination.folder

    def file(self, name: str) -> Path:
        """A path to write in the output folder. A file that is already there moves to `earlier/`."""
        self.destination.set_aside([name])
        return self.output / name

    def say(self, text: str) -> None:
        display.say(text)

    def dataset(self) -> Dataset:
        """The named data set, or the default one for the method."""
        sources = selection.sources(self.settings, self.catalog)
        if len(sources) > 1:
            raise ValueError(f"task={self.settings.task.name} takes one data set; name it with dataset=NAME")
        return load_and_describe(sources[0])

    def method(self, dataset: Dataset) -> Any:
        """The method that was asked for, or the default one, set up for the data."""
        settings = self.settings
        spec = selection.only_method(settings) or self.catalog("method", selection.DEFAULT_METHOD)
        spec = selection.named_for_data(spec.with_options(settings.methods.options), dataset.name, dataset.binary)
        threads = {} if settings.threads is None else {"threads": settings.threads}
        return spec.with_defaults(seed=settings.seed, **threads).build()

    def fit(self, dataset: Dataset) -> Any:
        """The method, fitted on all the observations but those of a test file."""
        from .evaluation import fit_with_progress

        method = self.method(dataset)
        if left_out := len(dataset.observations) - len(dataset.training):
            display.say(f"  Left out of the fit: the test file's {left_out:,} observations")
        with display.activity(f"Fitting {dataset.name}"):
            return fit_with_progress(method, dataset.training)


def load_and_describe(source: Spec) -> Dataset:
    from .evaluation import load

    with display.activity(f"Reading {source.name}"):
        dataset = load(source)
    cells = dataset.observations
    (n_rows, n_cols), values = cells.shape, cells.values
    scale = f"{(values > 0).mean():.1%} positive" if dataset.binary else f"from {values.min():g} to {values.max():g}"
    size = f"{n_rows:,} x {n_cols:,}, {len(cells):,} observations ({len(cells) / (n_rows * n_cols):.2%} of the cells)"
    display.say(f"{dataset.name}: {size}, {scale}")
    for note in dataset.notes:
        display.say(f"  {note}")
    return dataset

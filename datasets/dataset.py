"""A data set ready for an experiment, and what all sources of one have in common."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Annotated, Literal

import numpy as np

from ..methods.data.columns import ColumnScales
from ..methods.data.ids import locate
from ..methods.data.labels import require_two_classes
from ..methods.data.observations import Observations
from ..methods.kernels.arrays import Array
from ..methods.support.checks import Checked, Finite, ProperShare, Seed, at_least, checked
from ..methods.support.errors import InputError
from .errors import refusing
from .ordering import chronological
from .splits import BlockSplit, GivenSplit, KFold, RandomSplit, Split, Splitter, by_time, fingerprint
from .truth import Truth

UNTIMED_SPLITS = ("random", "kfold", "block")
SPLITS = (*UNTIMED_SPLITS, "time")


@dataclass(frozen=True, kw_only=True, eq=False)
class Grid:
    """A matrix as its file lays it out: its ids in the file's order, with its empty rows and columns.

    Positions count the file's columns from 0. Those that neither `label_position` nor `others` takes hold `col_ids`.
    """

    corner: str
    """The header of the column of row ids."""
    row_ids: Array
    col_ids: Array
    others: tuple[tuple[int, str, Array], ...] = ()
    """For each column that was left out: its position, its header, and its text for each of `row_ids`."""
    label_position: int | None = 0
    """Where the column of row ids stands. None if the file has none."""
    has_header: bool = True


@dataclass(frozen=True, kw_only=True, eq=False)
class About:
    """What is known of data beside its values. `value_range` is the scale to clip predictions to, if it has one."""

    value_range: tuple[float, float] | None = None
    labels: tuple[str, str] | None = None
    """The words for the negative and the positive class, if the data spelled them."""
    terms: str = ""
    citation: str = ""
    one_unit: bool = False
    """Whether all columns are known to be in the same unit, however much their spreads differ."""
    independent_repeats: bool = False
    """Whether the observations of one cell are independent draws, which a split may then part."""
    numbered_rows: bool = False
    """Whether the rows have no ids of their own, and are known only by their number."""
    grid: Grid | None = None
    """For a matrix in a file, how the file lays it out."""
    truth: Truth | None = None
    """For synthetic data, the true matrix and how it was observed."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Contents:
    """What a source holds. `times` and the masks in `test_sets` follow the order of the observations.

    `test_sets` maps the name of a split that comes with the data to its masks, stacked, one for each fold.
    """

    observations: Observations
    times: Array | None = None
    test_sets: Mapping[str, Array] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    about: About = About()
    fingerprint: str | None = None


@dataclass(frozen=True, kw_only=True, eq=False)
class Dataset(About):
    """Observations with their description and their way of being split."""

    name: str
    observations: Observations
    binary: bool
    fingerprint: str
    notes: tuple[str, ...]
    splitter: Splitter
    from_test_file: Array | None = None
    """The mask of the observations that came from a `test_path`, if there is one."""

    @cached_property
    def training(self) -> Observations:
        """What was given to fit on: all the observations, but for a test file and the ids that only it has."""
        if self.from_test_file is None:
            return self.observations
        cells, every = self.observations.take(~self.from_test_file), self.observations
        rows = (cells.row_counts > 0) | (every.row_counts == 0)
        cols = (cells.col_counts > 0) | (every.col_counts == 0)
        row_codes, col_codes = (np.cumsum(rows) - 1)[cells.row_codes], (np.cumsum(cols) - 1)[cells.col_codes]
        return Observations.from_codes(row_codes, col_codes, cells.values, cells.row_ids[rows], cells.col_ids[cols])

    @cached_property
    def column_scales(self) -> ColumnScales | None:
        """The scales that errors are judged in, if the columns may differ in unit. No split changes them."""
        return None if self.one_unit else ColumnScales.if_unlike(self.observations)

    @cached_property
    def split_fingerprint(self) -> str:
        """What decides a score beside the observations: which of them are held out, and the scale to clip to."""
        return f"{fingerprint(self.splitter)} {self.value_range}"

    def require_two_classes(self) -> None:
        """Refuse to fit labels of one class. Such data may still be folded in, or left out of a ranking."""
        if self.binary:
            with refusing(self.name):
                require_two_classes(self.training.values)

    def split(self, seed: int = 0) -> Split:
        """A random or block split is drawn from the seed. For k-fold and official splits the seed picks the fold."""
        return self.splitter(self.observations, checked("seed", seed, Seed))

    @property
    def folds(self) -> int | None:
        """How many disjoint test sets there are: 1 for a split by time or a test file, None for random splits."""
        return self.splitter.count


@dataclass(frozen=True, kw_only=True)
class Source(Checked, ABC):
    """Where data comes from and how to split it: the options under `dataset.` on the command line.

    `threshold` turns values into labels: 1 at or above it, 0 below.
    """

    name: str
    threshold: Finite | None = None
    split: str = "random"
    test_fraction: ProperShare = 0.2
    folds: Annotated[int, at_least(2)] = 5

    def splits(self) -> tuple[str, ...]:
        """The values that `split` may have."""
        return SPLITS

    def __post_init__(self) -> None:
        super().__post_init__()
        checked("split", self.split, Literal[self.splits()])

    @abstractmethod
    def read(self) -> Contents:
        """The data as its source gives it, before any threshold or split."""

    def unused_options(self) -> dict[str, str]:
        """The options that have no effect, given the values of the others, each with the reason."""
        unused = {}
        if self.split != "kfold":
            unused["folds"] = f"it is for dataset.split=kfold, and the split is {self.split}"
        if self.split not in ("random", "block", "time"):
            unused["test_fraction"] = f"dataset.split={self.split} decides the size of the test set"
        return unused

    def draw_for(self, seed: int) -> int | None:
        """For data that is drawn afresh for each repeat, its own `seed` in the repeat with this one. Otherwise None."""
        return None

    def columns_in_order(self, col_ids: Array) -> Array:
        """The positions of these columns from early to late, for a block split."""
        return chronological(col_ids)

    def load(self) -> Dataset:
        """Read the data, apply any threshold, and prepare the split."""
        contents = self.read()
        observations, notes = contents.observations, contents.notes
        about = {field.name: getattr(contents.about, field.name) for field in fields(About)}
        if self.threshold is not None:
            observations, about["value_range"] = _labelled(observations, self.threshold), (0.0, 1.0)
            about["truth"] = about["truth"] and about["truth"].labelled(self.threshold)
            notes += (f"Labels: 1 where the value is at least {self.threshold:g}, else 0",)
        if self.threshold is not None or not observations.is_binary:
            about["labels"] = None
        splitter, given = self._splitter(contents), contents.test_sets.get("given")
        if isinstance(splitter, BlockSplit):
            first, last = observations.col_ids[splitter.order[[0, -1]]]
            notes += (f"For the block split, columns run from {first} (early) to {last} (late)",)
        return Dataset(
            name=self.name,
            observations=observations,
            binary=observations.is_binary,
            fingerprint=(self.threshold is None and contents.fingerprint) or observations.fingerprint(),
            notes=notes,
            splitter=splitter,
            from_test_file=None if given is None else given[0],
            **about,
        )

    def _splitter(self, contents: Contents) -> Splitter:
        if "given" in contents.test_sets:
            return GivenSplit(masks=tuple(contents.test_sets["given"]))
        match self.split:
            case "random":
                return RandomSplit(test_fraction=self.test_fraction, independent=contents.about.independent_repeats)
            case "kfold":
                return KFold(count=self.folds, independent=contents.about.independent_repeats)
            case "block":
                col_ids, grid = contents.observations.col_ids, contents.about.grid
                order = np.argsort(locate(grid.col_ids, col_ids, "columns")) if grid else self.columns_in_order(col_ids)
                return BlockSplit(test_fraction=self.test_fraction, order=order)
            case "time":
                return by_time(contents.times, self.test_fraction)
            case official:
                return GivenSplit(masks=tuple(contents.test_sets[official]))


def _labelled(observations: Observations, threshold: float) -> Observations:
    lowest, highest = observations.values.min(), observations.values.max()
    if not lowest < threshold <= highest:
        raise InputError(f"threshold={threshold:g} leaves one class only: values run from {lowest:g} to {highest:g}")
    return observations.binarized(threshold)


def require_fingerprint(observations: Observations, expected: str | None, origin: str) -> str:
    """The fingerprint of a copy. One that is not as `expected` is refused, since no results compare with its own."""
    found = observations.fingerprint()
    if expected is not None and found != expected:
        raise InputError(
            f"{origin} does not hold the expected data: {observations} has fingerprint {found[:12]}, "
            f"not {expected[:12]}. Replace it, or read it with dataset=file"
        )
    return found

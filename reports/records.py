"""What a run measured: the records that a report is made from.

Records check and convert their fields when built, so lists, arrays and NumPy scalars are accepted.
"""

import math
from dataclasses import field
from typing import Annotated, Literal

from pydantic import BeforeValidator

from ..methods.support.checks import interval
from ..methods.support.progress import Progress as Progress
from ..methods.support.progress import Trial as Trial
from .schema import Value, record
from .studies import Study

BASELINES = ("mean", "offsets")
MOST_RATED = "most_rated"
AXES = ("row", "column")
CRASHED = "crashed"
FigureWidth = Annotated[float, interval(2.5, 12, "[]")]

# A plain dataclass is checked and converted only if it arrives as its fields.
_BY_FIELDS = BeforeValidator(lambda value: vars(value) if isinstance(value, Trial | Progress) else value)


@record
class CalibrationBin:
    """Test entries with similar predicted probability: its mean, and the share that were positive."""

    predicted: float
    observed: float
    count: int


@record
class FrequencyBin:
    """Test metrics over the entries whose row (or column) has `low` to `high` training observations, inclusive."""

    axis: Literal["row", "column"]
    low: int
    high: int
    count: int
    metrics: dict[str, float]


@record
class Blocks:
    """Test losses summed over fixed groups of matrix rows, which give an interval from a single split.

    Every method must see the same groups. `sums` is keyed by metric: squared errors under "rmse" and
    "scaled_rmse", absolute errors under "mae", log losses under "log_loss" and right answers under "accuracy".
    """

    counts: tuple[int, ...]
    sums: dict[str, tuple[float, ...]]


@record
class Result:
    """One method on one split of one data set.

    `status` is the solver's, "finished" for a method that reports none, or "crashed" with the cause in `error`.
    `variant` tells apart runs of one method with different settings, such as "rank=10". `fit_seconds` includes
    tuning and excludes compilation. `n_unseen` counts test entries whose row or column has no training observation.
    `settings` are the method's options as configured, before any tuning, and `code` is a digest of its source.

    `title` is the method's name in tables and figures, if it has one of its own. `swept` holds the value of each swept
    key that bears on this result, under the key as it was typed. `final_seconds` is the last fit alone, without its
    tuning, and `at_edge` names the tuned options whose choice lies on the edge of their range. A result that
    `is_reference` was scored for the report alone, and has no row in results.csv.
    """

    dataset: str
    method: str
    seed: int
    status: str
    variant: str = ""
    is_reference: bool = False
    title: str = ""
    swept: dict[str, Value] = field(default_factory=dict)
    settings: dict[str, Value] = field(default_factory=dict)
    code: str = ""
    error: str = ""
    n_train: int = 0
    n_test: int = 0
    n_unseen: int = 0
    metrics: dict[str, float] = field(default_factory=dict)
    fit_seconds: float = math.nan
    final_seconds: float = math.nan
    predict_seconds: float = math.nan
    compile_seconds: float = 0.0
    params: dict[str, Value] = field(default_factory=dict)
    objective: float = math.nan
    gap: float = math.nan
    passes: int | None = None
    rank: int | None = None
    tuning_metric: str = "score"
    trials: tuple[Annotated[Trial, _BY_FIELDS], ...] = ()
    at_edge: tuple[str, ...] = ()
    history: tuple[Annotated[Progress, _BY_FIELDS], ...] = ()
    calibration: tuple[CalibrationBin, ...] = ()
    by_frequency: tuple[FrequencyBin, ...] = ()
    blocks: Blocks | None = None

    @property
    def label(self) -> str:
        """The name under which this result is compared."""
        return f"{self.method} ({self.variant})" if self.variant else self.method

    @property
    def name(self) -> str:
        """The label as a reader sees it, with the method's title if it has one."""
        return (self.title or self.method) + self.label.removeprefix(self.method)

    @property
    def tried(self) -> list[dict[str, float | str]]:
        """The options of each trial. A trial holds only numbers, and so has the text "solver=als" as a key."""
        return [
            {name: text or value for key, value in trial.params.items() for name, _, text in [key.partition("=")]}
            for trial in self.trials
        ]

    @property
    def crashed(self) -> bool:
        return self.status == CRASHED

    @property
    def names(self) -> set[str]:
        """What the method may be called: its config's name or its title, with or without the variant."""
        return {self.method, self.title or self.method, self.label, self.name}


@record
class DataSummary:
    """A data set and how it was split.

    `resampling` says what a new seed changes: "overlapping" splits the same observations again (random splits and
    folds), "independent" draws new data, and "fixed" keeps the one test set.

    `title` is its name in tables and figures, if it has one of its own. The points of a sweep over one data set's
    options share a `family`, which is its name without the swept keys; a report draws them as curves. A data set
    that a `study` planned is left to that study's tables and figures; its results are rows of results.csv alone.
    """

    name: str
    n_rows: int
    n_cols: int
    n_observations: int
    title: str = ""
    family: str = ""
    study: str = ""
    binary: bool = False
    split: str = ""
    resampling: Literal["overlapping", "independent", "fixed"] = "overlapping"
    fingerprint: str = ""
    split_fingerprint: str = ""
    notes: tuple[str, ...] = ()
    terms: str = ""
    citation: str = ""


@record
class Provenance:
    """Where and how results were made; `config` is the resolved configuration as YAML."""

    command: str = ""
    created: str = ""
    commit: str = ""
    platform: str = ""
    cpu: str = ""
    threads: int = 1
    seeds: tuple[int, ...] = ()
    compile_seconds: float = 0.0
    versions: dict[str, str] = field(default_factory=dict)
    config: str = ""


@record
class Report:
    """Everything in one report. A merged sweep has one provenance for each distinct run.

    Methods and data sets are shown in the order of `results` and `datasets`. `focal` names the method that is tested
    against each of the others; without one, every pair is tested. Every figure is `figure_width` inches wide; by
    default it has 3.25 inches for each of one or two facets in a row.
    """

    title: str = "mcbench report"
    focal: str = ""
    figure_width: FigureWidth | None = None
    datasets: tuple[DataSummary, ...] = ()
    results: tuple[Result, ...] = ()
    studies: tuple[Study, ...] = ()
    provenance: tuple[Provenance, ...] = ()

    def __post_init__(self) -> None:
        names = {data.name for data in self.datasets}
        if len(names) < len(self.datasets):
            raise ValueError("two data sets in one report have the same name")
        seen = set()
        for result in self.results:
            if result.dataset not in names:
                raise ValueError(f"a result is for data set {result.dataset!r}, which has no summary")
            key = (result.dataset, result.label, result.seed)
            if key in seen:
                raise ValueError(f"two results for (data set, method, seed) {key}; give each its own variant")
            seen.add(key)

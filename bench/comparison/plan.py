"""From the settings of a run or a sweep to the evaluations that it needs, each once."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from ...datasets.dataset import Dataset, Source
from ...methods.support.errors import InputError
from ...reports.records import CRASHED, DataSummary, Result
from ..config import selection
from ..config.components import Spec, plain_settings
from ..config.settings import Catalog, Settings
from ..execution import display
from ..execution.context import Context
from ..execution.units import Failure
from .evaluation import Evaluation, load


@dataclass(frozen=True, kw_only=True)
class _Data:
    """What planning keeps of a data set, so that only one is in memory at a time."""

    source: Spec
    summary: DataSummary
    folds: int | None


@dataclass(frozen=True, kw_only=True)
class _Row:
    """An evaluation and its place in the report. `shared` names the options that were given to all listed methods."""

    unit: Evaluation
    data: _Data
    shared: tuple[str, ...] = field(compare=False)


@dataclass
class Plan:
    """The evaluations of one report, and what had to be left out."""

    catalog: Catalog
    skipped: dict[str, str] = field(default_factory=dict)
    """The reason for each method or data set that was listed and cannot run here."""
    builds: dict[str, str] = field(default_factory=dict)
    """The version and build of each peer."""
    _rows: list[_Row] = field(default_factory=list)
    _data: list[_Data] = field(default_factory=list)

    @property
    def evaluations(self) -> list[Evaluation]:
        """Every fit that the report needs."""
        return [row.unit for row in self._rows]

    def add(self, settings: Settings) -> None:
        """Plan one point of a sweep."""
        methods = settings.methods
        if methods.named is None and not methods.listed:
            return
        sources = selection.sources(settings, self.catalog)
        candidates = [methods.named] if methods.named else selection.with_shared_options(methods)
        for spec in [*sources, *candidates]:
            spec.build()  # a typing error shows before any data is read
        found, used = list(filter(None, (self._read(source, settings.skip_missing) for source in sources))), []
        for data in found:
            specs = self._methods(settings, data.summary, alone=len(sources) == 1)
            used.append({spec.name for spec in specs})
            for seed in range(settings.seed, settings.seed + (settings.repeats or data.folds or 1)) if specs else ():
                self._add_split(data, seed, specs, tuple(methods.options))
        self._announce_unsuited(settings, candidates, list(zip(found, used, strict=True)))
        self._rows.sort(key=lambda row: self._data.index(row.data))

    def _add_split(self, data: _Data, seed: int, specs: list[Spec], shared: tuple[str, ...]) -> None:
        source, fingerprint = data.source, data.summary.fingerprint
        if (draw := source.build().draw_for(seed)) is not None:
            source = source.with_options({"seed": draw})
            fingerprint = load(source).fingerprint if draw else fingerprint
        for spec in selection.with_baselines(specs, data.summary.binary, self.catalog):
            unit = Evaluation(
                method=spec,
                source=source,
                fingerprint=fingerprint,
                split_fingerprint=data.summary.split_fingerprint,
                seed=seed,
                build=self._build(spec),
            )
            if (row := _Row(unit=unit, data=data, shared=shared if spec in specs else ())) not in self._rows:
                self._rows.append(row)

    def _read(self, source: Spec, skip_missing: bool) -> _Data | None:
        if known := next((data for data in self._data if data.source == source), None):
            return known
        try:
            dataset = load_and_describe(source)
        except OSError as error:
            if not skip_missing:
                raise
            self._skip(f"data set {source.name}", str(error))
            return None
        self._data.append(_Data(source=source, summary=_summary(dataset, source.build()), folds=dataset.folds))
        return self._data[-1]

    def _methods(self, settings: Settings, data: DataSummary, alone: bool) -> list[Spec]:
        named = settings.methods.named
        if named is None:
            specs = [spec for spec in selection.applicable(settings.methods, data.binary) if self._available(spec)]
            if alone and not specs:
                raise InputError(f"none of the listed methods can run on {data.name}, which has {_kind(data)}")
            return specs
        if not alone and not data.binary and selection.wants_labels(named):
            return []
        return [selection.named_for_data(named, data.name, data.binary)]

    def _announce_unsuited(
        self, settings: Settings, candidates: list[Spec], used: Sequence[tuple[_Data, set[str]]]
    ) -> None:
        """Name what was asked for and does not suit the data. `used` has the methods that run on each data set.

        The default list, and an experiment's, hold our estimators of both kinds, for each to run where it suits.
        """
        for data, names in used:
            if not names:
                self._skip(f"data set {data.summary.name}", f"it has {_kind(data.summary)}, which no method here takes")
        for spec in candidates:
            missed = [data.summary for data, names in used if names and spec.name not in names]
            nowhere = "methods" in settings.from_experiment and not any(spec.name in names for _, names in used)
            expected = "methods" in settings.typed or nowhere or spec.is_foreign
            if missed and expected and f"method {spec.name}" not in self.skipped:
                reason = f"it is no method for two-class labels; method={spec.name} runs it as a regression on them"
                where = ", ".join(data.name for data in missed)
                self._skip(
                    f"method {spec.name} on {where}", reason if missed[0].binary else "it needs two-class labels"
                )

    def _available(self, spec: Spec) -> bool:
        if reason := selection.unavailable(spec):
            self._skip(f"method {spec.name}", reason)
        return not reason

    def _build(self, spec: Spec) -> str:
        if spec.is_peer and spec.name not in self.builds:
            self.builds[spec.name] = spec.build().build()
        return self.builds.get(spec.name, "")

    def _skip(self, what: str, reason: str) -> None:
        if what not in self.skipped:
            display.say(f"Skipping {what}: {reason}")
            self.skipped[what] = reason

    def require_shared_options_used(self, settings: Settings) -> None:
        """Refuse an option for the listed methods if all that take it were left out."""
        for key in settings.methods.options:
            if not any(key in row.shared and key in row.unit.method.options for row in self._rows):
                raise InputError(f"method.{key} has no effect: none of the methods that take it can run on this data")

    def summaries(self) -> tuple[DataSummary, ...]:
        """The data sets that have evaluations, under their names in the report."""
        used = [row.data for row in self._rows]
        return tuple(replace(data.summary, name=self._name(data)) for data in self._data if data in used)

    def run(self, context: Context) -> tuple[Result, ...]:
        """A result for each evaluation, crashed or not, named so that the variants of a sweep stay apart."""
        blanks = [self._blank(row, context) for row in self._rows]
        labelled = [
            replace(unit, label=f"{blank.label} on {blank.dataset}, seed {unit.seed}")
            for unit, blank in zip(self.evaluations, blanks, strict=True)
        ]
        return tuple(
            replace(blank, error=outcome.cause)
            if isinstance(outcome, Failure)
            else replace(
                outcome, dataset=blank.dataset, variant=blank.variant, settings=blank.settings, code=blank.code
            )
            for blank, outcome in zip(blanks, context.attempt(labelled), strict=True)
        )

    def _blank(self, row: _Row, context: Context) -> Result:
        method = row.unit.method
        rivals = [other.unit.method for other in self._rows if other.data is row.data]
        return Result(
            dataset=self._name(row.data),
            method=method.name,
            variant=method.variant([rival for rival in rivals if rival.name == method.name], always=row.shared),
            seed=row.unit.seed,
            status=CRASHED,
            settings=plain_settings(_resolved(method)),
            code=f"{context.keys.source_of(method)} {row.unit.build}".strip(),
        )

    def _name(self, data: _Data) -> str:
        name = data.summary.name
        variant = data.source.variant([other.source for other in self._data if other.summary.name == name])
        return f"{name} ({variant})" if variant else name

    def resolved(self) -> dict[str, Any]:
        """Every data set and its methods, with all their options."""
        config: dict[str, Any] = {}
        for row in self._rows:
            entry = config.setdefault(self._name(row.data), {**row.data.source.resolved(), "seeds": [], "methods": []})
            method = row.unit.method
            for key, value in (("seeds", row.unit.seed), ("methods", {method.name: _resolved(method)})):
                if value not in entry[key]:
                    entry[key].append(value)
        return config


def load_and_describe(source: Spec) -> Dataset:
    """Read a data set, and tell the user its size, its scale and its notes."""
    with display.activity(f"Reading {source.name}"):
        dataset = load(source)
    cells = dataset.observations
    (n_rows, n_cols), values = cells.shape, cells.values
    scale = f"{(values > 0).mean():.1%} positive" if dataset.binary else f"from {values.min():g} to {values.max():g}"
    size = f"{n_rows:,} x {n_cols:,}, {len(cells):,} observations ({len(cells) / (n_rows * n_cols):.2%} of the cells)"
    display.say("\n  ".join([f"{dataset.name}: {size}, {scale}", *dataset.notes]))
    return dataset


def _resolved(method: Spec) -> dict[str, Any]:
    return method.with_defaults(seed="${seed}", threads="${threads}").resolved()


def _kind(data: DataSummary) -> str:
    return "two-class labels" if data.binary else "values other than two-class labels"


def _summary(dataset: Dataset, source: Source) -> DataSummary:
    """Data that is drawn afresh is described by the draw of seed 0, whichever seeds are run."""
    n_rows, n_cols = dataset.observations.shape
    redrawn = source.draw_for(0) is not None
    resampling: Literal["overlapping", "independent", "fixed"] = "fixed" if dataset.folds == 1 else "overlapping"
    if redrawn and dataset.folds is None:
        resampling = "independent"
    return DataSummary(
        name=dataset.name,
        n_rows=n_rows,
        n_cols=n_cols,
        n_observations=len(dataset.observations),
        binary=dataset.binary,
        split=dataset.splitter.description + ", of data drawn from the seed" * redrawn,
        resampling=resampling,
        fingerprint=dataset.fingerprint,
        split_fingerprint=dataset.split_fingerprint,
        notes=dataset.notes,
        terms=dataset.terms,
        citation=dataset.citation,
    )

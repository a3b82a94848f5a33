"""From the settings of a run or a sweep to the evaluations that it needs, each once."""

from dataclasses import dataclass, field, replace
from typing import Any

from ..datasets.dataset import Dataset
from ..reports.records import CRASHED, DataSummary, Result
from . import display, selection
from .components import Spec
from .context import Context
from .evaluation import Evaluation
from .job import load_and_describe
from .settings import Catalog, Settings
from .units import Failure


@dataclass(frozen=True, kw_only=True)
class _Data:
    """What planning keeps of a data set, so that only one is in memory at a time."""

    source: Spec
    summary: DataSummary
    folds: int | None


@dataclass
class Plan:
    catalog: Catalog
    evaluations: list[Evaluation] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    """The reason for each method or data set that was listed and cannot run here."""
    builds: dict[str, str] = field(default_factory=dict)
    """The version and build of each peer."""
    _data: list[_Data] = field(default_factory=list)

    def add(self, settings: Settings) -> None:
        methods = settings.methods
        if methods.named is None and not methods.listed:
            if methods.options or settings.datasets.named or settings.datasets.options:
                studies = ", ".join(f"{study.group}.OPTION" for study in settings.studies) or "method=NAME"
                raise ValueError(f"with no methods to compare, dataset and method keys do nothing; use {studies}")
            return
        sources = selection.sources(settings, self.catalog)
        for spec in [*sources, *([methods.named] if methods.named else selection.with_shared_options(methods))]:
            spec.build()  # a typing error shows before any data is read
        for data in filter(None, (self._read(source, settings.skip_missing) for source in sources)):
            specs = self._methods(settings, data.summary, alone=len(sources) == 1)
            for seed in range(settings.seed, settings.seed + (settings.repeats or data.folds or 1)):
                for spec in specs:
                    unit = Evaluation(
                        method=spec,
                        source=data.source,
                        fingerprint=data.summary.fingerprint,
                        seed=seed,
                        build=self._build(spec),
                    )
                    if unit not in self.evaluations:
                        self.evaluations.append(unit)
        order = [data.source for data in self._data]
        self.evaluations.sort(key=lambda unit: order.index(unit.source))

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
        self._data.append(_Data(source=source, summary=_summary(dataset), folds=dataset.folds))
        return self._data[-1]

    def _methods(self, settings: Settings, data: DataSummary, alone: bool) -> list[Spec]:
        named = settings.methods.named
        if named is None:
            specs = [spec for spec in selection.applicable(settings.methods, data.binary) if self._available(spec)]
            if alone and not specs:
                kind = "two-class labels" if data.binary else "values other than two-class labels"
                raise ValueError(f"none of the listed methods can run on {data.name}, which has {kind}")
        elif not alone and not data.binary and selection.wants_labels(named):
            specs = []
        else:
            specs = [selection.named_for_data(named, data.name, data.binary)]
        return selection.with_baselines(specs, data.binary, self.catalog) if specs else []

    def _available(self, spec: Spec) -> bool:
        if reason := selection.unavailable(spec):
            self._skip(f"method {spec.name}", reason)
        return not reason

    def _build(self, spec: Spec) -> str:
        if spec.target.startswith("mcbench.bench.peers.") and spec.name not in self.builds:
            self.builds[spec.name] = spec.build().build()
        return self.builds.get(spec.name, "")

    def _skip(self, what: str, reason: str) -> None:
        if what not in self.skipped:
            display.say(f"Skipping {what}: {reason}")
            self.skipped[what] = reason

    def summaries(self) -> tuple[DataSummary, ...]:
        used = [unit.source for unit in self.evaluations]
        return tuple(replace(data.summary, name=self._name(data.source)) for data in self._data if data.source in used)

    def run(self, context: Context) -> tuple[Result, ...]:
        """A result for each evaluation, crashed or not, named so that the variants of a sweep stay apart."""
        blanks = [self._blank(unit) for unit in self.evaluations]
        labelled = [
            replace(unit, label=f"{blank.label} on {blank.dataset}, seed {unit.seed}")
            for unit, blank in zip(self.evaluations, blanks, strict=True)
        ]
        return tuple(
            replace(blank, error=outcome.cause)
            if isinstance(outcome, Failure)
            else replace(outcome, dataset=blank.dataset, variant=blank.variant)
            for blank, outcome in zip(blanks, context.attempt(labelled), strict=True)
        )

    def _blank(self, unit: Evaluation) -> Result:
        name = unit.method.name
        rivals = [
            other.method for other in self.evaluations if (other.method.name, other.source) == (name, unit.source)
        ]
        variant = unit.method.variant(rivals)
        return Result(dataset=self._name(unit.source), method=name, variant=variant, seed=unit.seed, status=CRASHED)

    def _name(self, source: Spec) -> str:
        name = next(data.summary.name for data in self._data if data.source == source)
        variant = source.variant([data.source for data in self._data if data.summary.name == name])
        return f"{name} ({variant})" if variant else name

    def resolved(self) -> dict[str, Any]:
        """Every data set and its methods, with all their options."""
        config: dict[str, Any] = {}
        for unit in self.evaluations:
            entry = config.setdefault(self._name(unit.source), {**unit.source.resolved(), "seeds": [], "methods": []})
            method = unit.method.with_defaults(seed="${seed}", threads="${threads}")
            for key, value in (("seeds", unit.seed), ("methods", {method.name: method.resolved()})):
                if value not in entry[key]:
                    entry[key].append(value)
        return config


def _summary(dataset: Dataset) -> DataSummary:
    n_rows, n_cols = dataset.observations.shape
    return DataSummary(
        name=dataset.name,
        n_rows=n_rows,
        n_cols=n_cols,
        n_observations=len(dataset.observations),
        binary=dataset.binary,
        split=dataset.splitter.description,
        resampling="fixed" if dataset.folds == 1 else "overlapping",
        fingerprint=dataset.fingerprint,
        notes=dataset.notes,
        terms=dataset.terms,
        citation=dataset.citation,
    )

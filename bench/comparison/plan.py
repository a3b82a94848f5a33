"""From the settings of a run or a sweep to the fits that it needs, and what had to be left out."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ...datasets.dataset import Dataset
from ...datasets.splits import KFold
from ...methods.support.errors import InputError
from ...reports.records import MOST_RATED, DataSummary, Result
from ..config import selection
from ..config.components import Spec, require_known
from ..config.settings import Catalog, Settings
from ..execution import display
from ..execution.context import Context
from .evaluation import load
from .ranking import ranks_only
from .schedule import Data, Schedule


@dataclass
class Plan:
    """The comparison of one report."""

    catalog: Catalog
    schedule: Schedule = field(default_factory=Schedule)
    skipped: dict[str, str] = field(default_factory=dict)
    """The reason for each method or data set that was listed and cannot run here."""
    _data: dict[Spec, Data] = field(default_factory=dict)
    _asked_for: set[str] = field(default_factory=set)

    def add(self, settings: Settings) -> None:
        """Plan one point of a sweep."""
        if not selection.compares(settings):
            return
        sources, candidates = selection.sources(settings, self.catalog), selection.candidates(settings.methods)
        for spec in [*sources, *candidates]:
            selection.before_data(spec).build()  # a typing error shows before any data is read
        self._asked_for |= {spec.name for spec in candidates}
        found, used = list(filter(None, (self._read(source, settings) for source in sources))), []
        for data in found:
            specs = self._methods(settings, data, alone=len(sources) == 1)
            used.append({spec.name for spec in specs})
            if specs:
                seeds = range(settings.seed, settings.seed + (settings.repeats or data.folds or 1))
                specs = selection.with_baselines(specs, data.summary.binary, self.catalog, ranked=data.ranked)
                self.schedule.add(data, specs, seeds, settings.swept)
        self._announce_unsuited(settings, candidates, list(zip(found, used, strict=True)))
        for spec, reason in settings.methods.left_out:
            if any(selection.suits(spec, data.summary.binary) for data in found):
                self._skip(f"method {spec.name}", reason)

    def run(self, context: Context) -> list[Result]:
        """The results. The ranking baseline has no error, so unless it was asked for it is kept out of results.csv."""
        return [
            result
            if result.method in self._asked_for or result.method != MOST_RATED
            else replace(result, is_reference=True)
            for result in self.schedule.run(context).values()
        ]

    def contestants(self, settings: Settings) -> list[Spec]:
        """The methods that a study is to test: the one that was named, or those listed that can run here."""
        if (named := settings.methods.named) is not None:
            return [selection.available(named)]
        for spec, reason in settings.methods.left_out:
            self._skip(f"method {spec.name}", reason)
        return [spec for spec in selection.candidates(settings.methods) if self._available(spec)]

    def _read(self, source: Spec, settings: Settings) -> Data | None:
        if source not in self._data:
            try:
                dataset = load_and_describe(source)
            except OSError as error:
                if not settings.skip_missing:
                    raise
                self._skip(f"data set {source.name}", str(error))
                return None
            dataset.require_two_classes()
            if isinstance(dataset.splitter, KFold):
                dataset.splitter.require_enough(dataset.observations)
            self._data[source] = Data.of(source, dataset, ranking=settings.ranking)
        return self._data[source]

    def _methods(self, settings: Settings, data: Data, alone: bool) -> list[Spec]:
        named, name, binary = settings.methods.named, data.summary.name, data.summary.binary
        if named is None:
            specs = [spec for spec in selection.applicable(settings.methods, binary) if self._available(spec)]
            if alone and not specs:
                refusals = (why for spec, why in settings.methods.left_out if selection.suits(spec, binary))
                unsuited = f"none of the listed methods can run on {name}, which has {_kind(data.summary)}"
                raise InputError(next(refusals, unsuited))
        elif not alone and not binary and selection.wants_labels(named):
            specs = []
        else:
            specs = [selection.named_for_data(named, name, binary)]
        idle = [] if data.ranked else [spec for spec in specs if ranks_only(spec.build())]
        for spec in idle:
            reason = "it only ranks, and top-10 lists need ranking=true, and real ratings or labels in over ten columns"
            if alone and idle == specs:
                raise InputError(f"method {spec.name} cannot be scored on {name}: {reason}")
            self._skip(f"method {spec.name} on {name}", reason)
        return [spec for spec in specs if spec not in idle]

    def _announce_unsuited(
        self, settings: Settings, candidates: list[Spec], used: Sequence[tuple[Data, set[str]]]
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
            if missed and expected and f"method {spec.name}" not in self.skipped and not ranks_only(spec.build()):
                reason = f"it is no method for two-class labels; method={spec.name} runs it as a regression on them"
                where = ", ".join(data.name for data in missed)
                self._skip(
                    f"method {spec.name} on {where}", reason if missed[0].binary else "it needs two-class labels"
                )

    def _available(self, spec: Spec) -> bool:
        if reason := selection.unavailable(spec):
            self._skip(f"method {spec.name}", reason)
        return not reason

    def _skip(self, what: str, reason: str) -> None:
        if what not in self.skipped:
            display.say(f"Skipping {what}: {reason}")
            self.skipped[what] = reason

    def require_focal(self, focal: str) -> None:
        """Refuse a focal method that is not compared. Its name will do, with or without a variant, or its label."""
        results = [result for data in self.schedule.summaries() for result in self.schedule.described(data).values()]
        if not results:
            raise InputError("focal has no effect: no methods are compared on a data set")
        names = {name for result in results for name in (result.method, result.label, result.title)}
        require_known("focal method", focal, names - {""})

    def require_shared_options_used(self, sweep: Sequence[Settings]) -> None:
        """Refuse an option for the listed methods if all that take it were left out."""
        used = {key.partition(".")[0] for method in self.schedule.methods() for key in method.shown}
        for key in (key for settings in sweep for key in settings.methods.options if key not in used):
            raise InputError(f"method.{key} has no effect: none of the methods that take it can run on this data")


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


def _kind(data: DataSummary) -> str:
    return "two-class labels" if data.binary else "values other than two-class labels"

"""Evaluations with their places in a report: each is run once, under names that keep the points of a sweep apart."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import product
from typing import Any, Literal

from ...datasets.dataset import Dataset, Source
from ...methods.support.errors import InputError
from ...reports.records import CRASHED, DataSummary, Result
from ...reports.schema import Value
from ..config.components import Spec, plain_settings, varying
from ..execution.context import Context
from ..execution.units import Failure
from .evaluation import Evaluation
from .ranking import can_rank

MOST_FITS = 1_000_000
"""In one run. Each has a file in the store and a record in the report."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Data:
    """What planning keeps of a data set, so that only one is in memory at a time."""

    source: Spec
    summary: DataSummary
    folds: int | None
    ranked: bool
    """Whether top-10 lists are scored."""
    held_out: bool = True
    """Whether a test set is held out. If not, every observation is fitted, and only the truth can judge the fit."""

    @classmethod
    def of(cls, source: Spec, dataset: Dataset, *, held_out: bool = True, ranking: bool = False) -> Data:
        """Data that is drawn afresh is described by the draw of seed 0, whichever seeds are run."""
        n_rows, n_cols = dataset.observations.shape
        redrawn = source.build().draw_for(0) is not None
        resampling: Literal["overlapping", "independent", "fixed"] = "fixed" if dataset.folds == 1 else "overlapping"
        split = dataset.splitter.description if held_out else "none"
        summary = DataSummary(
            name=dataset.name,
            title=source.label,
            n_rows=n_rows,
            n_cols=n_cols,
            n_observations=len(dataset.observations),
            binary=dataset.binary,
            split=split + ", of data drawn from the seed" * redrawn,
            resampling="independent" if redrawn and dataset.folds is None else resampling,
            fingerprint=dataset.fingerprint,
            split_fingerprint=dataset.split_fingerprint,
            notes=dataset.notes,
            terms=dataset.terms,
            citation=dataset.citation,
        )
        return cls(
            source=source, summary=summary, folds=dataset.folds, ranked=ranking and can_rank(dataset), held_out=held_out
        )


def agreed(first: Mapping[str, Value], second: Mapping[str, Value]) -> dict[str, Value]:
    """The swept values of something that two points of a sweep share: those on which they agree."""
    return {key: value for key, value in first.items() if key in second and second[key] == value}


type Place = tuple[Data, Spec, int]
"""A data set, a method and a seed."""


@dataclass
class Schedule:
    """The fits of a report. Time and memory grow in proportion to their number."""

    _fits: dict[Data, dict[tuple[Spec, int], dict[str, Value]]] = field(default_factory=dict)
    """For each data set, its pairs of a method and a seed, each with its swept values."""
    _count: int = 0

    def __len__(self) -> int:
        return self._count

    def add(self, data: Data, methods: Sequence[Spec], seeds: Sequence[int], swept: Mapping[str, Value]) -> None:
        """Add the fits that are not yet planned. One that several points of a sweep share is made once."""
        if (count := self._count + len(methods) * len(seeds)) > MOST_FITS:
            raise InputError(f"that is {count:,} fits or more, and a run takes {MOST_FITS:,}; ask for fewer repeats")
        bearing = [(method, {key: swept[key] for key in swept if _bears_on(key, method)}) for method in methods]
        for seed, (method, values) in product(seeds, bearing):
            fits = self._fits.setdefault(data, {})
            self._count += (method, seed) not in fits
            fits[method, seed] = agreed(fits.get((method, seed), values), values)

    @property
    def seeds(self) -> set[int]:
        """Those of all the fits."""
        return {seed for fits in self._fits.values() for _, seed in fits}

    def methods(self, data: Data | None = None) -> list[Spec]:
        """The methods that are fitted to one data set, or to any, each once and in order."""
        chosen = self._fits.values() if data is None else [self._fits[data]]
        return list(dict.fromkeys(method for fits in chosen for method, _ in fits))

    def summaries(self) -> dict[Data, DataSummary]:
        """The data sets that have fits. Those of one name are told apart by the options in which they differ."""
        differing = _differing([(data.summary.name, data.source) for data in self._fits])
        summaries = {}
        for data, fits in self._fits.items():
            summary, keys = data.summary, differing[data.summary.name]
            if not summary.study:  # a study names its own
                swept = {
                    key.removeprefix("dataset.")
                    for values in fits.values()
                    for key in values
                    if key.startswith("dataset.")
                }
                name, family = (_named(summary.name, data.source.variant(shown)) for shown in (keys, keys - swept))
                summary = replace(summary, name=name, family=family if swept else "")
            summaries[data] = summary
        return summaries

    def described(self, data: Data) -> dict[Spec, Result]:
        """A result with the names and settings of each method on a data set, and no more."""
        methods = self.methods(data)
        differing = _differing([(method.name, method) for method in methods])
        results = {
            method: Result(
                dataset=data.summary.name,
                method=method.name,
                title=method.label,
                variant=method.variant(differing[method.name]),
                seed=0,
                status=CRASHED,
                settings=plain_settings(_resolved(method)),
            )
            for method in methods
        }
        for label, count in Counter(result.label for result in results.values()).items():
            if count > 1:
                raise InputError(f"{label} is listed {count} times under different labels; list it once")
        return results

    def run(self, context: Context, *, spread: bool = False) -> dict[Place, Result]:
        """A result for each fit, crashed or not. They come by data set, so that each is read once."""
        blanks: dict[Place, Result] = {}
        units = []
        build, code = cache(build_of), cache(context.keys.source_of)
        for data, summary in self.summaries().items():
            source: Source = data.source.build()
            described = {
                method: replace(named, dataset=summary.name, code=f"{code(method)} {build(method)}".strip())
                for method, named in self.described(data).items()
            }
            for (method, seed), swept in self._fits[data].items():
                blanks[data, method, seed] = blank = replace(described[method], seed=seed, swept=swept)
                unit = Evaluation(
                    method=method.unlabelled(),
                    source=data.source.unlabelled(),
                    draw=source.draw_for(seed),
                    fingerprint=summary.fingerprint,
                    split_fingerprint=summary.split_fingerprint,
                    seed=seed,
                    held_out=data.held_out,
                    ranked=data.ranked,
                    build=build(method),
                    label=f"{blank.label} on {blank.dataset}, seed {seed}",
                )
                units.append(unit)
        outcomes = context.attempt(units, spread=spread)
        return {place: _filled(blanks[place], outcome) for place, outcome in zip(blanks, outcomes, strict=True)}

    def resolved(self) -> dict[str, Any]:
        """Every data set and its methods, with all their options."""
        return {
            summary.name: {
                **data.source.resolved(),
                "seeds": list(dict.fromkeys(seed for _, seed in self._fits[data])),
                "methods": [{method.name: _resolved(method)} for method in self.methods(data)],
            }
            for data, summary in self.summaries().items()
        }


def build_of(method: Spec) -> str:
    """How a peer's library was built, which its version alone does not say. Other methods have no such text."""
    return str(method.build().build()) if method.is_peer else ""


def _bears_on(key: str, method: Spec) -> bool:
    """A swept option of methods concerns only those that were given it."""
    section, _, option = key.partition(".")
    return (option or key) in method.described() if section in ("method", "budget") else True


def _differing(named: Sequence[tuple[str, Spec]]) -> dict[str, set[str]]:
    """For each name, the options in which the specs of that name differ."""
    groups = defaultdict(list)
    for name, spec in named:
        groups[name].append(spec)
    return {name: varying(specs) for name, specs in groups.items()}


def _named(name: str, variant: str) -> str:
    return f"{name} ({variant})" if variant else name


def _resolved(method: Spec) -> dict[str, Any]:
    return method.unlabelled().with_defaults(seed="${seed}", threads="${threads}").resolved()


def _filled(blank: Result, outcome: Result | Failure) -> Result:
    """A stored result is shared between runs, and takes its names from the run at hand."""
    if isinstance(outcome, Failure):
        return replace(blank, error=outcome.cause)
    names = ("dataset", "method", "title", "variant", "swept", "settings", "code")
    return replace(outcome, **{name: getattr(blank, name) for name in names})

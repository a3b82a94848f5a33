"""Studies that put the run's own methods to a test, and whose fits are rows of results.csv."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

from ...reports.records import DataSummary, Result
from ...reports.schema import Value
from ...reports.studies import Study
from ..config.components import Spec
from ..config.settings import Catalog
from ..execution import display
from ..execution.context import Context
from .evaluation import load
from .schedule import Data, Schedule


@dataclass(frozen=True, kw_only=True)
class Case:
    """Methods to fit to one source, once for each seed.

    The data set is named by its `family` (by default the study's name) and its `swept` values, which become columns
    of results.csv. Unless a test set is `held_out`, every observation is fitted and the metrics are against the truth.
    """

    source: Spec
    methods: Sequence[Spec]
    seeds: Sequence[int]
    swept: Mapping[str, Value] = field(default_factory=dict)
    family: str = ""
    held_out: bool = False


@dataclass(frozen=True, kw_only=True)
class Contest:
    """What a `Judge` is given: the `methods` that the run names or lists, and the means to evaluate them."""

    name: str
    methods: tuple[Spec, ...]
    repeats: int | None
    context: Context
    swept: Mapping[str, Value] = field(default_factory=dict)
    """The run's own swept values, which tell apart several contests of one study."""
    swept_options: tuple[str, ...] = ()
    """The methods' options that the run sweeps."""
    datasets: dict[str, DataSummary] = field(default_factory=dict)
    results: dict[tuple[str, str, int], Result] = field(default_factory=dict)
    """With `datasets`, all that has been evaluated so far, for the report."""

    @property
    def seed(self) -> int:
        """The run's first seed."""
        return self.context.seed

    @property
    def catalog(self) -> Catalog:
        """Finds further methods and data sets by name."""
        return self.context.catalog

    def evaluate(self, cases: Sequence[Case], *, spread: bool = False) -> list[list[list[Result]]]:
        """The results by case, method and seed. A fit that crashes gives a `crashed` result, and raises nothing.

        `spread` is for small fits, as in `Context.run`.
        """
        schedule, known = Schedule(), dict[str, Data]()
        with display.activity(f"Planning {self.name}"):
            planned = [(case, self._data(case, known)) for case in cases]
        for case, data in planned:
            for method in case.methods:
                own = {f"method.{key}": method.options[key] for key in self.swept_options if key in method.options}
                schedule.add(data, [method], case.seeds, {**self.swept, **own, **case.swept})
        results = schedule.run(self.context, spread=spread)
        self.datasets.update({summary.name: summary for summary in schedule.summaries().values()})
        self.results.update({(result.dataset, result.label, result.seed): result for result in results.values()})
        return [
            [[results[data, method, seed] for seed in case.seeds] for method in case.methods] for case, data in planned
        ]

    def _data(self, case: Case, known: dict[str, Data]) -> Data:
        family = case.family or self.name
        swept = {**self.swept, **case.swept}
        values = ", ".join(f"{key.removeprefix('dataset.')}={value}" for key, value in swept.items())
        if (name := f"{family} ({values})" if values else family) not in known:
            data = Data.of(case.source, load(case.source), held_out=case.held_out)
            known[name] = replace(data, summary=replace(data.summary, name=name, family=family, study=self.name))
        if (known[name].source, known[name].held_out) != (case.source, case.held_out):
            raise ValueError(f"two cases with different data are both named {name}; give each its own swept values")
        return known[name]


class Judge(Protocol):
    """A study of the run's methods. It has `judge` where a study of its own estimators has `run`.

    If it also has `check(contest)`, that is called before any work, to refuse what it cannot take with `InputError`.
    """

    def judge(self, contest: Contest) -> Sequence[Study]: ...

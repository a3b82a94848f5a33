"""Running an experiment's studies, each of which gives sections of the report."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, cast

from ...reports.records import DataSummary, Result
from ...reports.schema import Value
from ...reports.studies import Study
from ..config import selection
from ..config.components import Spec, varying
from ..config.settings import Settings
from ..execution.context import Context, StudyRunner, UnitsFailed
from ..execution.units import Failure
from .contest import Contest, Judge
from .plan import Plan
from .schedule import agreed


@dataclass(kw_only=True)
class _Wanted:
    """A study as the points of a sweep ask for it. Points that differ only in their methods share it."""

    study: StudyRunner | Judge
    swept: dict[str, Value]
    methods: dict[Spec, None] = field(default_factory=dict)
    swept_options: dict[str, None] = field(default_factory=dict)


@dataclass
class Studies:
    """The distinct studies of a run. `datasets` and `results` gather the fits of those that test the run's methods."""

    _wanted: dict[tuple[Spec, int, int | None], _Wanted] = field(default_factory=dict)
    """By config, seed and number of repeats."""
    datasets: dict[str, DataSummary] = field(default_factory=dict)
    results: dict[tuple[str, str, int], Result] = field(default_factory=dict)

    @classmethod
    def planned(cls, sweep: Sequence[Settings], plan: Plan) -> Studies:
        """Each is built before any work, so that a mistyped option shows at once."""
        studies = cls()
        for settings in sweep:
            for spec in settings.studies:
                judges = selection.judges(spec)
                own = {key: value for key, value in settings.swept.items() if key.startswith(f"{spec.group}.")}
                if (key := (spec, settings.seed, settings.repeats if judges else None)) not in studies._wanted:
                    studies._wanted[key] = _Wanted(study=spec.build(), swept=own)
                wanted = studies._wanted[key]
                wanted.swept = agreed(wanted.swept, own)
                if judges:
                    wanted.methods |= dict.fromkeys(plan.contestants(settings))
                    wanted.swept_options |= {k.removeprefix("method."): None for k in settings.swept if "method." in k}
        return studies

    def __len__(self) -> int:
        return len(self._wanted)

    @property
    def contestants(self) -> list[Spec]:
        """The run's methods that some study is given."""
        return list(dict.fromkeys(method for wanted in self._wanted.values() for method in wanted.methods))

    def check(self, context: Context) -> None:
        """Let each study that has a `check` refuse its contest, before any work is done."""
        for (spec, seed, repeats), wanted in self._wanted.items():
            if selection.judges(spec) and hasattr(wanted.study, "check"):
                wanted.study.check(self._contest(spec, wanted, repeats, replace(context, seed=seed)))

    def run(self, context: Context, chosen_methods: bool) -> list[Study]:
        """Beside a comparison of `chosen_methods`, a study of our own estimators says that it is not about them."""
        seeded = [spec.with_options({"seed": seed, "repeats": repeats}) for spec, seed, repeats in self._wanted]
        sections = []
        for named, ((spec, seed, repeats), wanted) in zip(seeded, self._wanted.items(), strict=True):
            try:
                parts = self._run(spec, wanted, repeats, replace(context, seed=seed))
            except Exception as error:  # hours of other results must still reach the report
                failure = Failure.of(f"study {spec.name}", error)
                if not isinstance(error, UnitsFailed):
                    context.failures.append(failure)
                parts = [Study(title=spec.name, finding=f"This study crashed. {failure.cause}")]
            if chosen_methods and spec.is_ours and not selection.judges(spec):
                remark = "This study fits estimators of its own, whichever methods were chosen for the comparison."
                parts = [replace(part, finding=f"{part.finding} {remark}") for part in parts]
            variant = named.variant(varying([other for other in seeded if other.name == spec.name]))
            sections += [replace(part, title=f"{part.title} ({variant})") if variant else part for part in parts]
        return sections

    def _run(self, spec: Spec, wanted: _Wanted, repeats: int | None, context: Context) -> Sequence[Study]:
        if selection.judges(spec):
            return cast(Judge, wanted.study).judge(self._contest(spec, wanted, repeats, context))
        return cast(StudyRunner, wanted.study).run(context)

    def _contest(self, spec: Spec, wanted: _Wanted, repeats: int | None, context: Context) -> Contest:
        return Contest(
            name=spec.name,
            methods=tuple(wanted.methods),
            repeats=repeats,
            context=context,
            swept=wanted.swept,
            swept_options=tuple(wanted.swept_options),
            datasets=self.datasets,
            results=self.results,
        )

    def resolved(self) -> list[dict[str, Any]]:
        """Each study with all its options, and with those of the methods that it is given."""
        return [
            {spec.name: spec.resolved()}
            | ({"methods": [{each.name: each.resolved()} for each in wanted.methods]} if wanted.methods else {})
            for (spec, _, _), wanted in self._wanted.items()
        ]

"""The task `compare`."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

import yaml

from ...methods.support.errors import InputError
from ...methods.support.threads import usable_cores
from ...reports.records import Report
from ...reports.studies import Study, Table
from ..config.components import Spec
from ..execution import display
from ..execution.context import Context, StudyRunner, UnitsFailed
from ..execution.provenance import environment
from ..execution.store import Store
from ..execution.units import Failure
from .job import Incomplete, Job
from .plan import Plan
from .publish import publish


@dataclass(frozen=True, kw_only=True)
class Compare:
    """The default task: compare the methods on held-out data, run the studies, and write one report."""

    def run(self, job: Job) -> None:
        first = job.sweep[0]
        for key in ("threads", "store", "fresh"):
            if any(getattr(settings, key) != getattr(first, key) for settings in job.sweep):
                raise InputError(f"{key} cannot be swept: it is the same for all of a report")
        studies = _studies(job)
        plan = Plan(job.catalog)
        for settings in job.sweep:
            plan.add(settings)
        if not plan.evaluations and not studies:
            raise InputError("there is nothing to run: no method suits any data set that could be read")
        for settings in job.sweep if plan.evaluations else ():
            plan.require_shared_options_used(settings)
        job.output.claim()

        context = _context(job, plan)
        chosen_methods = any(key.partition(".")[0] in ("method", "methods") for key in first.typed)
        try:
            results = plan.run(context)
            sections = _run_studies(studies, context, chosen_methods)
        except KeyboardInterrupt:
            display.say(f"Finished results are kept in {context.store.folder}: the same command resumes.")
            raise
        if plan.skipped:
            table = Table(title="Skipped", columns=("What", "Why"), rows=tuple(plan.skipped.items()))
            sections.append(Study(title="Skipped", finding=f"Not run: {', '.join(plan.skipped)}.", tables=(table,)))

        compiling = sum(result.compile_seconds for result in results)
        versions, config = context.origin.versions | plan.builds, _resolved(job, plan, context)
        this_run = replace(context.origin, compile_seconds=compiling, versions=versions, config=config)
        others = [origin for origin in context.origins if origin != context.origin]
        report = Report(
            title=first.title,
            datasets=plan.summaries(),
            results=results,
            studies=tuple(sections),
            provenance=(this_run, *others),
        )
        publish(report, job.output, context.failures)
        if context.failures and all(failure.is_refusal for failure in context.failures):
            raise InputError(f"{context.failures[0].label}: {context.failures[0].cause.partition(': ')[2]}")
        if context.failures:
            crashed = "; ".join(failure.label for failure in context.failures[:3])
            more = f" and {len(context.failures) - 3} more" if len(context.failures) > 3 else ""
            raise Incomplete(f"crashed: {crashed}{more}. See {job.output.folder / 'errors.log'}")


def _studies(job: Job) -> list[tuple[Spec, int, StudyRunner]]:
    """Each distinct study and its seed, built before any work so that a mistyped option shows at once."""
    wanted = [(spec, settings.seed) for settings in job.sweep for spec in settings.studies]
    return [(*pair, pair[0].build()) for position, pair in enumerate(wanted) if pair not in wanted[:position]]


def _context(job: Job, plan: Plan) -> Context:
    settings = job.sweep[0]
    threads = settings.threads or (usable_cores() if job.launcher is None else job.launcher.threads())
    seeds = sorted({unit.seed for unit in plan.evaluations} | {point.seed for point in job.sweep})
    created = datetime.now(UTC).isoformat(timespec="seconds")
    return Context(
        seed=settings.seed,
        threads=threads,
        catalog=job.catalog,
        store=Store(Path(settings.store or job.output.default_store).absolute()),
        fresh=settings.fresh,
        origin=replace(environment(), command=job.command, created=created, threads=threads, seeds=tuple(seeds)),
        plugin_folders=job.plugin_folders,
        launcher=job.launcher,
    )


def _run_studies(studies: list[tuple[Spec, int, StudyRunner]], context: Context, chosen_methods: bool) -> list[Study]:
    """Beside a comparison of `chosen_methods`, each of our studies says that its verdicts are not about them."""
    seeded = [spec.with_options({"seed": seed}) for spec, seed, _ in studies]
    sections = []
    for spec, (_, seed, study) in zip(seeded, studies, strict=True):
        try:
            parts = study.run(replace(context, seed=seed))
        except Exception as error:  # hours of other results must still reach the report
            failure = Failure.of(f"study {spec.name}", error)
            if not isinstance(error, UnitsFailed):
                context.failures.append(failure)
            parts = [Study(title=spec.name, finding=f"This study crashed. {failure.cause}")]
        if chosen_methods and spec.is_ours:
            remark = "This study fits estimators of its own, whichever methods were chosen for the comparison."
            parts = [replace(part, finding=f"{part.finding} {remark}") for part in parts]
        variant = spec.variant([other for other in seeded if other.name == spec.name])
        sections += [replace(part, title=f"{part.title} ({variant})") if variant else part for part in parts]
    return sections


def _resolved(job: Job, plan: Plan, context: Context) -> str:
    config = {
        "title": job.sweep[0].title,
        "seed": context.seed,
        "threads": context.threads,
        "datasets": plan.resolved(),
        "studies": [{spec.name: spec.resolved()} for settings in job.sweep for spec in settings.studies],
    }
    return yaml.safe_dump(config, sort_keys=False, allow_unicode=True)

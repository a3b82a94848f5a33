"""The task `compare`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

import yaml

from ...methods.support.errors import InputError
from ...methods.support.threads import default_threads
from ...reports.records import Provenance, Report
from ...reports.studies import Study, Table
from ..execution import display
from ..execution.context import Context
from ..execution.provenance import environment
from ..execution.store import Store
from ..execution.units import Failure
from .job import Incomplete, Job
from .plan import Plan
from .publish import publish
from .recipe import Recipe, Recorder
from .schedule import build_of
from .sections import Studies


@dataclass(frozen=True, kw_only=True)
class Compare:
    """The default task: compare the methods on held-out data, run the studies, and write one report."""

    def run(self, job: Job) -> None:
        compared(job)


def compared(job: Job, review: Callable[[Report, Recipe], Study] | None = None) -> None:
    """Plan, run and publish. A `review` of the finished report becomes its first section."""
    recorder = Recorder(job)
    job, first = replace(job, catalog=recorder.catalog), job.sweep[0]
    plan, studies = _planned(job)
    context = _context(job, plan)
    studies.check(context)
    job.output.claim()
    try:
        results = plan.run(context)
        sections = studies.run(context, any(key.partition(".")[0] in ("method", "methods") for key in first.typed))
    except KeyboardInterrupt:
        display.say(f"Finished results are kept in {context.store.folder}: the same command resumes.")
        raise
    if plan.skipped:
        table = Table(title="Skipped", columns=("What", "Why"), rows=tuple(plan.skipped.items()))
        finding = f"Not run: {'; '.join(plan.skipped)}."
        sections.append(Study(title="Skipped", finding=finding, tables=(table,), formulas=False))
    report = Report(
        title=first.title,
        focal=first.focal or "",
        datasets=(*plan.schedule.summaries().values(), *studies.datasets.values()),
        results=(*results, *studies.results.values()),
        studies=tuple(sections),
    )
    report = replace(report, provenance=_provenance(plan, studies, context, report))
    if review is not None:
        report = replace(report, studies=(review(report, recorder.recipe()), *report.studies))
    publish(report, job.output, context.failures, recorder.files())
    _raise_failures(context.failures, job)


def _planned(job: Job) -> tuple[Plan, Studies]:
    """All that the job is to run. Whatever can be refused before a fit is refused here."""
    first, plan = job.sweep[0], Plan(job.catalog)
    for key in ("threads", "store", "fresh", "focal", "ranking"):
        if any(getattr(settings, key) != getattr(first, key) for settings in job.sweep):
            raise InputError(f"{key} cannot be swept: it is the same for all of a report")
    studies = Studies.planned(job.sweep, plan)
    for settings in job.sweep:
        plan.add(settings)
    if not plan.schedule and not studies:
        raise InputError("there is nothing to run: no method suits any data set that could be read")
    if plan.schedule and not studies.contestants:
        plan.require_shared_options_used(job.sweep)
    if first.focal:
        plan.require_focal(first.focal)
    return plan, studies


def _raise_failures(failures: Sequence[Failure], job: Job) -> None:
    if failures and all(failure.is_refusal for failure in failures):
        raise InputError(f"{failures[0].label}: {failures[0].cause.partition(': ')[2]}")
    if failures:
        crashed = "; ".join(failure.label for failure in failures[:3])
        more = f" and {len(failures) - 3} more" if len(failures) > 3 else ""
        raise Incomplete(f"crashed: {crashed}{more}. See {job.output.folder / 'errors.log'}")


def _context(job: Job, plan: Plan) -> Context:
    settings = job.sweep[0]
    threads = settings.threads or (default_threads() if job.launcher is None else job.launcher.threads())
    seeds = sorted(plan.schedule.seeds | {point.seed for point in job.sweep})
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


def _provenance(plan: Plan, studies: Studies, context: Context, report: Report) -> tuple[Provenance, ...]:
    """This run's, with its resolved configuration, and then those of the runs whose results it has reused."""
    config = {
        "title": report.title,
        "seed": context.seed,
        "threads": context.threads,
        "datasets": plan.schedule.resolved(),
        "studies": studies.resolved(),
    }
    peers = [method for method in (*plan.schedule.methods(), *studies.contestants) if method.is_peer]
    this_run = replace(
        context.origin,
        seeds=tuple(sorted({*context.origin.seeds, *(result.seed for result in report.results)})),
        compile_seconds=sum(result.compile_seconds for result in report.results),
        versions=context.origin.versions | {method.name: build_of(method) for method in peers},
        config=yaml.safe_dump(config, sort_keys=False, allow_unicode=True),
    )
    return this_run, *(origin for origin in context.origins if origin != context.origin)

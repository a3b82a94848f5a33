"""The task `compare`."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

import yaml

from ...methods.support.errors import InputError
from ...methods.support.threads import usable_cores
from ...reports.records import Report
from ...reports.studies import Study, Table
from ..execution import display
from ..execution.context import Context
from ..execution.provenance import environment
from ..execution.store import Store
from .job import Incomplete, Job
from .plan import Plan
from .publish import publish
from .schedule import build_of
from .sections import Studies


@dataclass(frozen=True, kw_only=True)
class Compare:
    """The default task: compare the methods on held-out data, run the studies, and write one report."""

    def run(self, job: Job) -> None:
        first = job.sweep[0]
        for key in ("threads", "store", "fresh", "focal", "ranking"):
            if any(getattr(settings, key) != getattr(first, key) for settings in job.sweep):
                raise InputError(f"{key} cannot be swept: it is the same for all of a report")
        plan = Plan(job.catalog)
        studies = Studies.planned(job.sweep, plan)
        for settings in job.sweep:
            plan.add(settings)
        if not plan.schedule and not studies:
            raise InputError("there is nothing to run: no method suits any data set that could be read")
        if plan.schedule and not studies.contestants:
            plan.require_shared_options_used(job.sweep)
        if first.focal:
            plan.require_focal(first.focal)
        job.output.claim()

        context = _context(job, plan)
        chosen_methods = any(key.partition(".")[0] in ("method", "methods") for key in first.typed)
        try:
            results = plan.schedule.run(context).values()
            sections = studies.run(context, chosen_methods)
        except KeyboardInterrupt:
            display.say(f"Finished results are kept in {context.store.folder}: the same command resumes.")
            raise
        if plan.skipped:
            table = Table(title="Skipped", columns=("What", "Why"), rows=tuple(plan.skipped.items()))
            sections.append(
                Study(title="Skipped", finding=f"Not run: {', '.join(plan.skipped)}.", tables=(table,), formulas=False)
            )

        compiling = sum(result.compile_seconds for result in (*results, *studies.results.values()))
        peers = [method for method in (*plan.schedule.methods(), *studies.contestants) if method.is_peer]
        versions = context.origin.versions | {method.name: build_of(method) for method in peers}
        config = _resolved(job, plan, studies, context)
        this_run = replace(context.origin, compile_seconds=compiling, versions=versions, config=config)
        others = [origin for origin in context.origins if origin != context.origin]
        report = Report(
            title=first.title,
            focal=first.focal or "",
            datasets=(*plan.schedule.summaries().values(), *studies.datasets.values()),
            results=(*results, *studies.results.values()),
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


def _context(job: Job, plan: Plan) -> Context:
    settings = job.sweep[0]
    threads = settings.threads or (usable_cores() if job.launcher is None else job.launcher.threads())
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


def _resolved(job: Job, plan: Plan, studies: Studies, context: Context) -> str:
    config = {
        "title": job.sweep[0].title,
        "seed": context.seed,
        "threads": context.threads,
        "datasets": plan.schedule.resolved(),
        "studies": studies.resolved(),
    }
    return yaml.safe_dump(config, sort_keys=False, allow_unicode=True)

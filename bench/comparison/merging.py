"""Making one report of several, provided that they measured the same things."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import yaml

from ...methods.support.errors import InputError
from ...reports.records import DataSummary, Report, Result
from ..config.components import plain_settings


def merge(reports: Sequence[Report]) -> Report:
    """One report of all. A result found twice, as the baselines' are, counts once, and must agree with itself."""
    datasets: dict[str, list[DataSummary]] = defaultdict(list)
    runs: dict[tuple[str, str], list[Result]] = defaultdict(list)
    for report in reports:
        for data in report.datasets:
            datasets[data.name].append(data)
        for result in _with_settings(report) if len(reports) > 1 else report.results:
            runs[result.dataset, result.label].append(result)
    summaries = tuple(map(_one_summary, datasets.values()))
    kept = {key: _one_for_each_seed(results) for key, results in runs.items()}
    order = dict.fromkeys((r.dataset, r.label, r.seed) for report in reports for r in report.results)
    return replace(
        reports[0],
        datasets=summaries,
        results=tuple(kept[dataset, label][seed] for dataset, label, seed in order),
        studies=tuple({repr(study): study for report in reports for study in report.studies}.values()),
        provenance=tuple({repr(run): run for report in reports for run in report.provenance}.values()),
    )


def _one_summary(summaries: list[DataSummary]) -> DataSummary:
    described = {(data.fingerprint, data.split, data.resampling) for data in summaries}
    if len(described) > 1 or len({data.split_fingerprint for data in summaries} - {""}) > 1:
        raise InputError(f"cannot merge: the runs differ in the data, the split or the scale of {summaries[0].name}")
    return max(summaries, key=lambda data: data.split_fingerprint)


def _one_for_each_seed(results: list[Result]) -> dict[int, Result]:
    """The results that will share a row of the report, which must come from one method with one set of settings."""
    finished = [result for result in results if not result.crashed]
    refusal = f"cannot merge: the runs have different results for {results[0].label} on {results[0].dataset}"
    known = [result.settings for result in finished if result.settings]
    if names := sorted({name for a in known for name, value in a.items() if known[0].get(name, value) != value}):
        raise InputError(f"{refusal}, as they differ in {', '.join(names)}; compare settings with --multirun")
    # A finished result replaces a crash.
    kept = {result.seed: result for result in sorted(results, key=lambda result: not result.crashed)}
    for result in finished:
        scores = kept[result.seed].metrics
        if any(abs(value - scores.get(name, value)) > 1e-6 * abs(value) for name, value in result.metrics.items()):
            raise InputError(f"{refusal}, seed {result.seed}; give each version of a method a name of its own")
    # An edit does no harm if one version has every seed, and the others only repeat its scores.
    versions: dict[str, dict[int, Result]] = defaultdict(dict)
    for result in finished:
        if result.code:
            versions[result.code][result.seed] = result
    fullest = max(versions.values(), key=len, default={})
    if any(version.keys() - fullest.keys() for version in versions.values()):
        raise InputError(f"{refusal}, as its code changed between them; run all the seeds with one version")
    kept |= fullest
    asked_for = [result.seed for result in results if not result.is_reference and kept[result.seed].is_reference]
    return kept | {seed: replace(kept[seed], is_reference=False) for seed in asked_for}


def _with_settings(report: Report) -> list[Result]:
    """The results, with the settings that the run's configuration gives for those that record none."""
    config = yaml.safe_load(report.provenance[0].config) if report.provenance else None
    datasets = config.get("datasets", {}) if isinstance(config, dict) else {}
    results = []
    for result in report.results:
        listed = datasets.get(result.dataset, {}).get("methods", ())
        found = [entry[result.method] for entry in listed if result.method in entry]
        recover = not result.settings and len(found) == 1
        results.append(replace(result, settings=plain_settings(found[0])) if recover else result)
    return results

"""How a replay differs from the run that it repeats."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ...reports.records import Report, Result
from ...reports.studies import Study, Table
from .recipe import Recipe

TITLE = "Replay"
TOLERANCE = 1e-6
"""Numbers within this share of each other agree. Another CPU's vectors sum in another order."""

_ROUNDING = 1e-12
"""So do numbers that are this close, such as two errors of an exact recovery."""
_TIMES = re.compile(r"seconds|\btimes?\b|\(m?s\)", re.IGNORECASE)

type Row = tuple[str, str, str, str]
"""The kind of a difference, what it is in, and its value then and now."""


def in_circumstances(then: Report, now: Report, before: Recipe, after: Recipe) -> list[Row]:
    """The differences that may explain other results: in data, code, versions and machine."""
    old, new = _circumstances(then, before), _circumstances(_renamed(now, then), after)
    return [(*key, _short(old.get(key)), _short(new.get(key))) for key in old | new if old.get(key) != new.get(key)]


def _circumstances(report: Report, recipe: Recipe) -> dict[tuple[str, str], Any]:
    run = report.provenance[0]
    found: dict[tuple[str, str], Any] = {}
    for data in report.datasets:
        found |= {("data", data.name): data.fingerprint, ("split", data.name): data.split_fingerprint}
    for path, digest in reversed(recipe.plugins.items()):  # of two files with one name, Python imports the first
        found["code", path.split("/", 2)[-1]] = digest
    found |= {("code", f"mcbench/{part}"): digest for part, digest in recipe.code.items()}
    for result in report.results:
        found |= {("setting", f"{result.label}: {key}"): value for key, value in result.settings.items()}
    found |= {("version", name): version for name, version in (recipe.libraries | run.versions).items()}
    machine = {"platform": run.platform, "CPU": run.cpu, "threads": run.threads}
    return found | {("version", "commit"): run.commit} | {("machine", key): value for key, value in machine.items()}


def in_results(then: Report, now: Report) -> tuple[list[Row], int]:
    """For each method on each data set, the seed that differs most in each measure. Also how many fits differ."""
    old, new = ({(r.dataset, r.label, r.seed): r for r in report.results} for report in (then, _renamed(now, then)))
    found: dict[tuple[str, str], list[tuple[float, int, Any, Any]]] = defaultdict(list)
    differing = set()
    for key in old | new:
        dataset, label, seed = key
        first, second = _measures(old.get(key)), _measures(new.get(key))
        both_ran = all(key in results and not results[key].crashed for results in (old, new))
        for name in first.keys() & second.keys() if both_ran else ["status"]:
            if distance := _distance(first.get(name), second.get(name)):
                found[f"{label} on {dataset}", name].append((distance, seed, first.get(name), second.get(name)))
                differing.add(key)
    worst = {key: max(seeds, key=lambda entry: entry[0]) for key, seeds in sorted(found.items())}
    rows = [
        ("result", f"{where}, seed {seed}: {name}", _short(first), _short(second))
        for (where, name), (_, seed, first, second) in worst.items()
    ]
    return rows + list(_in_studies(then, now)), len(differing)


def _measures(result: Result | None) -> dict[str, Any]:
    if result is None:
        return {}
    chosen = {f"param_{name}": value for name, value in result.params.items() if name not in ("threads", "build")}
    return {"status": result.status, **result.metrics, **chosen}


def _in_studies(then: Report, now: Report) -> Iterator[Row]:
    """Every verdict that differs, and of each table the cell that differs most. Times are left out."""
    old, new = ({study.title: study for study in report.studies if study.title != TITLE} for report in (then, now))
    for title in old | new:
        if title not in old or title not in new:
            yield "study", title, "present" if title in old else "none", "present" if title in new else "none"
            continue
        first, second = _findings(old[title]), _findings(new[title])
        for name in first | second:
            a, b = first.get(name, {}), second.get(name, {})
            cell = max(a | b, key=lambda cell: _distance(a.get(cell), b.get(cell)), default="")
            if _distance(a.get(cell), b.get(cell)):
                yield "study", f"{name}{cell}", _short(a.get(cell)), _short(b.get(cell))


def _findings(study: Study) -> dict[str, dict[str, Any]]:
    verdicts = {verdict.claim: {"": verdict.outcome} for verdict in study.verdicts}
    return {**verdicts, **{table.title: _cells(table) for table in study.tables}}


def _cells(table: Table) -> dict[str, Any]:
    return {
        f", row {number}: {column}": value
        for number, row in enumerate(table.rows, 1)
        for column, value in zip(table.columns, row, strict=True)
        if not _TIMES.search(column.replace("_", " "))
    }


def _renamed(now: Report, then: Report) -> Report:
    """A data set that is named after its file keeps its place when the file gets another name."""
    if len(now.datasets) != len(then.datasets):
        return now
    names = {new.name: old.name for new, old in zip(now.datasets, then.datasets, strict=True)}
    datasets = tuple(replace(data, name=names[data.name]) for data in now.datasets)
    return replace(now, datasets=datasets, results=tuple(replace(r, dataset=names[r.dataset]) for r in now.results))


def _distance(first: Any, second: Any) -> float:
    """0 for values that agree, and otherwise their relative difference, or 1 if they have none."""
    if not isinstance(first, float) or not isinstance(second, float):
        return float(first != second)
    if math.isclose(first, second, rel_tol=TOLERANCE, abs_tol=_ROUNDING) or (math.isnan(first) and math.isnan(second)):
        return 0.0
    return abs(first - second) / max(abs(first), abs(second)) if math.isfinite(first - second) else 1.0


def _short(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.8g}"
    return "none" if value in (None, "") else re.sub(r"\b([0-9a-f]{12})[0-9a-f]{28,}", r"\1", str(value))

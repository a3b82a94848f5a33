"""The task `replay`."""

import shutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ...methods.support.errors import InputError
from ...reports.records import Report
from ...reports.schema import from_json
from ...reports.studies import Study, Table
from ..config.components import Spec
from ..config.options import PATHS
from ..config.settings import Selection, Settings
from ..execution.output import unique_folder
from . import differences
from .compare import compared
from .job import Incomplete, Job
from .recipe import PLUGINS, RECIPE_FILE, Recipe


@dataclass(frozen=True, kw_only=True)
class Replay:
    """Run again what wrote the folder at `path`, with the plug-ins that it holds, and say what differs.

    Every fit is made afresh. The folder of a `--config-dir` takes the place of the plug-ins that were kept.
    """

    path: str

    def run(self, job: Job) -> None:
        folder, here = Path(self.path), job.settings
        recipe, then = _read(Recipe, folder / RECIPE_FILE), _read(Report, folder / "report.json")
        if not recipe.sweep or not then.provenance:
            raise InputError(f"{folder} holds no run to repeat")
        if here.output is not None and Path(here.output).resolve() == folder.resolve():
            raise InputError("a replay needs an output folder of its own, beside the run that it repeats")
        sweep = _moved(recipe, here)
        job.output.claim()
        folders = (*job.plugin_folders, *_plugins(folder, job))
        sys.path[:0] = folders
        configs = {(spec.group, spec.name): spec for spec in recipe.configs}
        agreeing = True

        def review(now: Report, repeated: Recipe) -> Study:
            nonlocal agreeing
            results, count = differences.in_results(then, now)
            agreeing = not results
            return _section(folder, differences.in_circumstances(then, now, recipe, repeated), results, count, then)

        def catalog(group: str, name: str) -> Spec:
            return configs.get((group, name)) or job.catalog(group, name)

        compared(replace(job, sweep=sweep, catalog=catalog, plugin_folders=folders), review)
        if not agreeing:
            raise Incomplete(f"the results differ from those in {folder}")


def _read[T](kind: type[T], path: Path) -> T:
    if not path.is_file():
        raise InputError(
            f"{path.parent} has no {path.name}: task.path must be the output folder of a finished comparison. "
            "To repeat a merged report, replay each of its runs"
        )
    try:
        return from_json(kind, path.read_bytes())
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _plugins(folder: Path, job: Job) -> list[str]:
    """Copies of the plug-ins' folders, in their order. Importing would write to the run's own."""
    kept = sorted(folder.glob(f"{PLUGINS}/*-*/"), key=lambda path: path.name.partition("-")[0].zfill(9))
    target = unique_folder(job.output.private_folder() / PLUGINS).absolute()
    ignored = shutil.ignore_patterns("__pycache__")
    return [str(shutil.copytree(path, target / path.name, ignore=ignored)) for path in kept]


def _moved(recipe: Recipe, here: Settings) -> tuple[Settings, ...]:
    """The run's settings, with this command's paths and threads."""
    given = here.datasets.options
    for key in given:
        used = {options.get(key) for settings in recipe.sweep for options in _options(settings.datasets)} - {None}
        if len(used) != 1:
            raise InputError(f"dataset.{key} can take the place of one path, and that run has {len(used)}")

    def located(options: Mapping[str, Any]) -> dict[str, Any]:
        paths = {key: given.get(key) or _found(options[key], recipe) for key in PATHS if options.get(key) is not None}
        return {**options, **paths}

    def moved(spec: Spec) -> Spec:
        return replace(spec, options=located(spec.options))

    return tuple(
        replace(
            settings,
            datasets=Selection(
                named=settings.datasets.named and moved(settings.datasets.named),
                listed=tuple(map(moved, settings.datasets.listed)),
                options=located(settings.datasets.options),
            ),
            threads=here.threads or settings.threads,
            output=here.output,
            store=here.store,
            fresh=True,
        )
        for settings in recipe.sweep
    )


def _options(datasets: Selection) -> list[Mapping[str, Any]]:
    specs = [datasets.named] if datasets.named else datasets.listed
    return [{**spec.options, **datasets.options} for spec in specs] or [datasets.options]


def _found(path: str, recipe: Recipe) -> str:
    """A relative path is looked for from here, and then from where the run was started."""
    original = Path(recipe.working_folder, path)
    return str(original) if not Path(path).exists() and original.exists() else path


def _section(
    folder: Path, circumstances: list[differences.Row], results: list[differences.Row], count: int, then: Report
) -> Study:
    total = len(then.results)
    said = [f"{count} of {total} fits differ" if count else f"all {total} fits agree"] * bool(total or count)
    if any(study.verdicts or study.tables for study in then.studies if study.title != differences.TITLE):
        said.append(
            f"the studies' tables and verdicts {'differ' if any(row[0] == 'study' for row in results) else 'agree'}"
        )
    kinds = ", ".join(dict.fromkeys(row[0] for row in circumstances))
    rest = f"Differences in circumstances: {kinds}." if kinds else "The data, code, versions and machine are the same."
    table = Table(title="What differs", columns=("Kind", "What", "Then", "Now"), rows=(*circumstances, *results))
    return Study(
        title=differences.TITLE,
        finding=f"Against {folder}: {'; '.join(said) or 'there is no result to compare'}. {rest}",
        protocol=f"Every fit was made again. Numbers agree within a relative {differences.TOLERANCE:g}, and times are "
        "not compared. Of several seeds, the table shows the one that differs most.",
        tables=(table,) if table.rows else (),
        formulas=False,
    )

"""Showing a report in the terminal and writing it out, after a run or from the records of earlier ones."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from ...methods.support.checks import Checked
from ...methods.support.errors import InputError
from ...reports.comparison import compare
from ...reports.folder import write_report
from ...reports.records import FigureWidth, Report
from ...reports.schema import FORMAT_VERSION, from_json
from ...reports.studies import Table
from ...reports.summary import MOST_UNFOLDED, chapter_answer, tally
from ...reports.sweeps import Chapter, chapters
from ...reports.tables import records, scores, uses
from ...reports.tables.overview import main_table, verdicts_overview
from ..config.components import require_known
from ..execution import display
from ..execution.output import Output
from ..execution.units import Failure
from .job import Job
from .merging import merge


def publish(
    report: Report, output: Output, failures: Sequence[Failure] = (), files: Mapping[str, bytes] | None = None
) -> None:
    """Show the report's main tables, and put its files in the output folder, with `files` by their relative paths."""

    def write(folder: Path) -> None:
        write_report(report, folder)
        runs = [{key: value for key, value in asdict(run).items() if key != "config"} for run in report.provenance]
        data = {summary.name: summary.fingerprint for summary in report.datasets}
        provenance = {"version": FORMAT_VERSION, "runs": runs, "data_fingerprints": data}
        texts = {
            "config.yaml": "---\n".join(run.config for run in report.provenance if run.config),
            "provenance.json": json.dumps(provenance, indent=2) + "\n",
            "errors.log": "\n".join(f"{failure.label}: {failure.trace or failure.cause}" for failure in failures),
        }
        for name, text in texts.items():
            if text:
                (folder / name).write_text(text, encoding="utf-8")
        for name, content in (files or {}).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)

    show(report)
    with display.activity("Drawing the report"):
        output.publish(write)
    display.say(f"Results: {output.folder / 'results.csv'}\nReport:  {output.folder / 'report.html'}")


def show(report: Report) -> None:
    """Print the report's main tables and its answers."""
    comparisons = compare(report)
    parts = chapters(comparisons)
    brief = len(parts) > MOST_UNFOLDED
    tables = [] if brief else [table for part in parts for table in _tables(part)]
    tables += [main_table(comparisons)]
    if brief or len(parts) < len(comparisons):  # no leaderboard has given the verdicts
        tables += [verdicts_overview(comparisons)]
    for study in report.studies:
        tables += [records.verdicts_table(study), *[table for table in study.tables if not table.folded][:1]]
    for table in tables:
        if table.rows and not table.folded:
            display.table(table)
    display.say()
    for found in map(chapter_answer, parts):
        details = found.details if len(parts) == 1 else ()
        display.say("\n  ".join([f"{found.dataset}: {found.headline}", *details, *found.warnings]))
    for study in report.studies:
        display.say(f"{study.title}: {study.finding} {tally(study)}".rstrip())
    if seconds := sum(result.compile_seconds for result in report.results):
        display.say(f"Compiling or loading kernels took {seconds:.1f} s, which fit times leave out.")


def _tables(chapter: Chapter) -> list[Table]:
    makers = scores.leaderboard, scores.details_table, uses.ranking_table, uses.intervals_table
    return [*(make(chapter) for make in makers), *(scores.slopes_table(chapter, axis) for axis in chapter.axes)]


@dataclass(frozen=True, kw_only=True)
class Rebuild(Checked):
    """Write a report again from the records in `path`, or merge those of several `runs`. Nothing is fitted.

    With neither, the report in the output folder is rebuilt in place. With a `figure_width`, every figure is that many
    inches wide.
    """

    path: str | None = None
    runs: tuple[str, ...] = ()
    figure_width: FigureWidth | None = None

    def run(self, job: Job) -> None:
        folders = [*filter(None, [self.path]), *self.runs] or [*filter(None, [job.settings.output])]
        if not folders:
            raise InputError("task=report needs output=FOLDER of a run, or task.runs=[FOLDER,FOLDER] to merge some")
        report = merge([_read(Path(folder)) for folder in folders])
        if "title" in job.settings.typed | job.settings.from_experiment:
            report = replace(report, title=job.settings.title)
        if "focal" in job.settings.typed | job.settings.from_experiment:
            report = replace(report, focal=job.settings.focal or "")
            if report.focal:
                known = {name for point in compare(report) for entry in point.listed for name in entry.results[0].names}
                require_known("focal method", report.focal, known)
        report = replace(report, figure_width=self.figure_width or report.figure_width)
        job.output.claim()
        kept = _kept_files(Path(folders[0])) if len(folders) == 1 else None
        publish(report, job.output, files=kept)


def _kept_files(folder: Path) -> dict[str, bytes]:
    """What a run wrote that its records cannot give again: the files that replay it, and its tracebacks."""
    paths = [folder / "replay.json", folder / "errors.log", *sorted(folder.glob("plugins/**/*"))]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths if path.is_file()}


def _read(folder: Path) -> Report:
    path = folder / "report.json"
    if not path.is_file():
        raise InputError(f"{folder} has no report.json; to finish an interrupted run, repeat its command")
    try:
        return from_json(Report, path.read_bytes())
    except InputError as error:
        raise InputError(f"{path}: {error}") from error

"""Assemble the HTML page, writing each table and figure beside it on the way."""

import base64
import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import jinja2

from . import tables
from .answer import STATUS_MEANINGS, answer, overall, plural, tally
from .comparison import Comparison, compare
from .figures import accuracy as accuracy_plots
from .figures import solver as solver_plots
from .figures.drawing import Drawing, draw
from .figures.palette import method_looks
from .markup import cells, number, numeric_columns, to_latex, to_markdown
from .records import Report, Result
from .spreadsheet import write_csv
from .studies import Plot, Study, Table

# With more data sets than this, the page opens with one table and folds each data set away.
_MOST_UNFOLDED = 3
_PLOTS = (
    accuracy_plots.time_plot,
    accuracy_plots.calibration_plot,
    solver_plots.validation_plot,
    solver_plots.zeta_tau_map,
    solver_plots.paths_plot,
    solver_plots.convergence_plot,
    accuracy_plots.frequency_plot,
)


@dataclass(frozen=True, kw_only=True)
class _SavedTable:
    table: Table
    stem: str
    folded: bool


@dataclass(frozen=True, kw_only=True)
class _SavedPlot:
    plot: Plot
    stem: str
    drawing: Drawing


class _Exporter:
    """Writes tables and figures under file names that are safe and distinct whatever their titles."""

    def __init__(self, report: Report, folder: Path) -> None:
        self._folder = folder
        self._stems: set[str] = set()
        named = [(result.label, result.method) for result in report.results]
        self._looks = method_looks(named + [(method, method) for _, method in named])

    def _stem(self, kind: str, title: str) -> str:
        (self._folder / kind).mkdir(exist_ok=True)
        base = f"{kind}/" + (re.sub(r"[^a-z0-9]+", "-", title.lower())[:100].strip("-") or "untitled")
        stem, copy = base, 1
        while stem in self._stems:
            copy += 1
            stem = f"{base}-{copy}"
        self._stems.add(stem)
        return stem

    def table(self, table: Table, prefix: str = "", *, folded: bool = False) -> list[_SavedTable]:
        if not table.rows:
            return []
        stem = self._stem("tables", f"{prefix} {table.title}")
        write_csv(self._folder / f"{stem}.csv", table.columns, table.rows)
        (self._folder / f"{stem}.md").write_text(to_markdown(table), encoding="utf-8")
        (self._folder / f"{stem}.tex").write_text(to_latex(table), encoding="utf-8")
        return [_SavedTable(table=table, stem=stem, folded=folded)]

    def plot(self, plot: Plot, prefix: str) -> list[_SavedPlot]:
        if not plot.panels:
            return []
        stem = self._stem("figures", f"{prefix[:50]} {plot.title}")
        return [_SavedPlot(plot=plot, stem=stem, drawing=draw(plot, self._looks, self._folder / f"{stem}.pdf"))]

    def comparison(self, comparison: Comparison) -> list[_SavedTable | _SavedPlot]:
        name = comparison.data.name
        return [
            *self.table(tables.leaderboard(comparison)),
            *self.plot(accuracy_plots.scores_plot(comparison), name),
            *self.table(tables.differences_table(comparison, all_pairs=False)),
            *self.table(tables.differences_table(comparison, all_pairs=True), folded=True),
            *(saved for make in _PLOTS for saved in self.plot(make(comparison), name)),
            *self.table(accuracy_plots.frequency_table(comparison), folded=True),
            *self.table(tables.solver_table(comparison)),
        ]

    def study(self, study: Study) -> list[_SavedTable | _SavedPlot]:
        return [
            *self.table(tables.verdicts_table(study), study.title[:50]),
            *(saved for table in study.tables for saved in self.table(table, study.title[:50])),
            *(saved for plot in study.figures for saved in self.plot(plot, study.title)),
        ]


def _data_uri(svg: bytes) -> str:
    """As an image, an SVG cannot run anything and its ids cannot clash with another's."""
    compact = re.sub(rb"\s+", b" ", svg[svg.index(b"<svg") :])
    compact = re.sub(rb"(>[^<]*)|(\.\d\d)\d{4}\b", lambda found: found[1] or found[2], compact)
    compact = compact.replace(b"'DejaVu Sans'", b"'DejaVu Sans', Verdana")
    return "data:image/svg+xml;base64," + base64.b64encode(compact).decode()


def render(report: Report, folder: Path) -> str:
    """The page's HTML. Its tables and figures are also written under `folder`."""
    exporter, comparisons = _Exporter(report, folder), compare(report)
    crashes: dict[tuple[str, str, str], list[Result]] = defaultdict(list)
    for result in report.results:
        if result.crashed:
            crashes[result.dataset, result.label, result.error].append(result)
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"cells": cells, "numeric": numeric_columns, "data_uri": _data_uri}
    environment.filters |= {"number": number, "plural": plural, "tally": tally}
    source = files(__package__)
    return environment.from_string(source.joinpath("page.html").read_text(encoding="utf-8")).render(
        report=report,
        style=source.joinpath("page.css").read_text(encoding="utf-8"),
        folded=len(comparisons) > _MOST_UNFOLDED,
        overall=overall(comparisons),
        overview=exporter.table(tables.overview(comparisons)) if len(comparisons) > 1 else [],
        chapters=[(answer(comparison), exporter.comparison(comparison)) for comparison in comparisons],
        studies=[(study, exporter.study(study)) for study in report.studies],
        statuses=Counter(result.status for result in report.results).most_common(),
        meanings=STATUS_MEANINGS,
        crashes=list(crashes.values()),
        data=exporter.table(tables.data_table(report.datasets)),
    )

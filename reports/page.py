"""Assemble the HTML page, writing each table and figure beside it on the way."""

import base64
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import jinja2

from ..methods.support.wording import counted
from . import contents
from .answer import STATUS_MEANINGS
from .comparison import compare, method_names
from .figures.drawing import Drawing, draw
from .figures.palette import method_looks
from .latex import to_latex
from .markup import number, shown, to_markdown
from .records import Report, Result
from .spreadsheet import write_csv
from .studies import Plot, Table
from .summary import MOST_UNFOLDED, chapter_answer, overall, tally
from .sweeps import chapters
from .tables.overview import main_table, verdicts_overview
from .tables.records import data_table


@dataclass(frozen=True, kw_only=True)
class _SavedTable:
    table: Table
    stem: str

    @property
    def is_wide(self) -> bool:
        """Whether the table needs more than half of the page, in which about 56 characters fit."""
        view = shown(self.table)
        return sum(max(map(len, column)) + 3 for column in zip(view.headings, *view.rows, strict=True)) > 56


@dataclass(frozen=True, kw_only=True)
class _SavedPlot:
    plot: Plot
    stem: str
    drawing: Drawing


class _Exporter:
    """Writes tables and figures under file names that are safe and distinct whatever their titles."""

    def __init__(self, report: Report, folder: Path) -> None:
        self._folder, self._figure_width = folder, report.figure_width
        self._stems: set[str] = set()
        names = method_names(report)
        named = {(names[result.label], result.method): None for result in report.results}
        self._looks = method_looks(named)
        self._names = {*self._looks, *(result.title for result in report.results)}
        self._names |= {name for data in report.datasets if not data.study for name in (data.name, data.title)}

    def _stem(self, kind: str, title: str) -> str:
        (self._folder / kind).mkdir(exist_ok=True)
        base = f"{kind}/" + (re.sub(r"[^a-z0-9]+", "-", title.lower())[:100].strip("-") or "untitled")
        stem, copy = base, 1
        while stem in self._stems:
            copy += 1
            stem = f"{base}-{copy}"
        self._stems.add(stem)
        return stem

    def table(self, table: Table, name: str, *, label: str = "", formulas: bool = False) -> list[_SavedTable]:
        if not table.rows:
            return []
        stem = self._stem("tables", name)
        write_csv(self._folder / f"{stem}.csv", table.columns, table.rows)
        (self._folder / f"{stem}.md").write_text(to_markdown(table), encoding="utf-8")
        latex = to_latex(table, label=label, formulas=formulas, names=self._names)
        (self._folder / f"{stem}.tex").write_text(latex, encoding="utf-8")
        return [_SavedTable(table=table, stem=stem)]

    def section(
        self, subject: str, items: Iterable[Table | Plot], *, formulas: bool = False
    ) -> list[_SavedTable | _SavedPlot]:
        """Save those of a section's tables and figures that show anything. Their files' names start with `subject`."""
        saved: list[_SavedTable | _SavedPlot] = []
        for item in items:
            name = f"{subject[:50]} {item.title.removeprefix(subject)}"
            if isinstance(item, Table):
                saved += self.table(item, name, formulas=formulas)
            elif item.panels:
                stem = self._stem("figures", name)
                drawing = draw(item, self._looks, self._folder / f"{stem}.pdf", self._figure_width)
                saved.append(_SavedPlot(plot=item, stem=stem, drawing=drawing))
        return saved


def _data_uri(svg: bytes) -> str:
    """As an image, an SVG cannot run anything and its ids cannot clash with another's."""
    compact = re.sub(rb"\s+", b" ", svg[svg.index(b"<svg") :])
    compact = re.sub(rb"(>[^<]*)|(\.\d\d)\d{4}\b", lambda found: found[1] or found[2], compact)
    compact = compact.replace(b"'DejaVu Sans'", b"'DejaVu Sans', Verdana")
    return "data:image/svg+xml;base64," + base64.b64encode(compact).decode()


def render(report: Report, folder: Path) -> str:
    """The page's HTML. Its tables and figures are also written under `folder`."""
    exporter, comparisons = _Exporter(report, folder), compare(report)
    parts = chapters(comparisons)
    overview: list[_SavedTable | _SavedPlot] = [*exporter.table(main_table(comparisons), "main", label="tab:main")]
    overview += exporter.table(verdicts_overview(comparisons), "verdicts") if len(comparisons) > 1 else []
    crashes: dict[tuple[str, str, str], list[Result]] = defaultdict(list)
    for result in report.results:
        if result.crashed:
            crashes[result.dataset, result.label, result.error].append(result)
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"shown": shown, "data_uri": _data_uri}
    environment.filters |= {"number": number, "counted": counted, "tally": tally}
    source = files(__package__)
    return environment.from_string(source.joinpath("page.html").read_text(encoding="utf-8")).render(
        report=report,
        style=source.joinpath("page.css").read_text(encoding="utf-8"),
        folded=len(parts) > MOST_UNFOLDED,
        overall=overall(comparisons, "data set" if len(comparisons) == len(parts) else "comparison"),
        overview=overview,
        chapters=[(chapter_answer(part), exporter.section(part.name, contents.of_chapter(part))) for part in parts],
        studies=[
            (study, exporter.section(study.title, contents.of_study(study), formulas=study.formulas))
            for study in report.studies
        ],
        statuses=Counter(result.status for result in report.results).most_common(),
        meanings=STATUS_MEANINGS,
        crashes=list(crashes.values()),
        data=exporter.section("", [data_table(parts)]),
        sources={part.name: part.points[0].data for part in parts},
    )

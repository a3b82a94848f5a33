"""Write a report and the files beside it."""

import re
from pathlib import Path

from ..methods.support.errors import InputError
from ..methods.support.files import replacing
from .records import Report
from .schema import from_json, to_json
from .spreadsheet import write_csv
from .tables.records import results_table

_LINKED_FILE = re.compile(r'href="((?:tables|figures)/[a-z0-9-]+\.(?:csv|md|tex|pdf))"')


def write_report(report: Report, folder: Path) -> Path:
    """Write report.html, results.csv, report.json, tables/ and figures/ into `folder`; return the page's path.

    Tables and figures of an earlier report there are removed, and no other file is touched.
    """
    # The results go first, so that nothing is lost if drawing is interrupted.
    folder.mkdir(parents=True, exist_ok=True)
    with replacing(folder / "report.json") as stream:
        stream.write(to_json(report).encode())
    for named in (table for study in report.studies for table in study.tables if table.file):
        write_csv(folder / named.file, named.columns, named.rows)
    table = results_table(report.results)
    write_csv(folder / "results.csv", table.columns, table.rows)

    from .page import render  # loads the plotting libraries

    page = folder / "report.html"
    earlier = _linked_from(page)
    html = render(report, folder)
    with replacing(page) as stream:
        stream.write(html.encode())
    for name in earlier - set(_LINKED_FILE.findall(html)):
        (folder / name).unlink(missing_ok=True)
    return page


def files_in(folder: Path) -> set[str]:
    """The files that `write_report` put in `folder`, by their relative paths; none unless it holds a sound report."""
    try:
        report = from_json(Report, (folder / "report.json").read_bytes())
    except OSError, InputError:
        return set()
    named = (table.file for study in report.studies for table in study.tables if table.file)
    return {"report.json", "report.html", "results.csv", *named, *_linked_from(folder / "report.html")}


def _linked_from(page: Path) -> set[str]:
    return set(_LINKED_FILE.findall(page.read_text(encoding="utf-8", errors="replace"))) if page.exists() else set()

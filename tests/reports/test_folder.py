"""The report folder, and the page in a real browser."""

import csv
import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from mcbench.bench.cli import run
from mcbench.reports.folder import write_report
from mcbench.reports.records import Report, Result
from mcbench.reports.schema import from_json
from mcbench.reports.studies import Study, Table
from playwright.sync_api import sync_playwright


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_results_csv_has_a_row_for_each_result(page, full_report, awkward):
    with (page.parent / "results.csv").open(encoding="utf-8", newline="") as stream:
        rows = list(csv.DictReader(stream))
    assert list(rows[0])[:7] == ["dataset", "method", "seed", "status", "n_train", "n_test", "fit_seconds"]
    assert [row["status"] for row in rows] == [result.status for result in full_report.results]
    assert float(rows[3]["log_loss"]) == full_report.results[3].metrics["log_loss"]
    assert rows[3]["param_gamma"] == "inf"
    assert (rows[4]["dataset"], rows[4]["log_loss"]) == ("'" + awkward, "")


def test_the_page_links_to_every_file_beside_it_and_to_nothing_else(page):
    links = set(re.findall(r'href="([^#"]+)"', page.read_text(encoding="utf-8")))
    assert links == {path.as_posix() for path in contents(page.parent)} - {"report.html"}
    assert len([link for link in links if link.endswith(".pdf")]) == 9


def test_a_report_rebuilt_from_its_json_is_identical(page, tmp_path):
    write_report(from_json(Report, (page.parent / "report.json").read_bytes()), tmp_path)
    assert contents(tmp_path) == contents(page.parent)


def test_a_rebuild_takes_a_focal_method_and_a_width_and_refuses_bad_ones(page, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("mcbench.reports.page.render", lambda report, folder: "")
    rebuild = ["task=report", f"task.path={page.parent}", f"output={tmp_path}"]
    assert run([*rebuild, "focal=offsets", "task.figure_width=5.5"]) == 0
    rebuilt = from_json(Report, (tmp_path / "report.json").read_bytes())
    assert (rebuilt.focal, rebuilt.figure_width) == ("offsets", 5.5)
    assert run([*rebuild, "focal=offset"]) == run([*rebuild, "task.figure_width=0"]) == 2
    assert "did you mean offsets" in capsys.readouterr().err


def test_a_new_report_removes_the_old_ones_files_and_no_others(page, tmp_path):
    folder = shutil.copytree(page.parent, tmp_path / "out")
    (folder / "figures" / "mine.pdf").write_text("mine")
    assert "There are no results" in write_report(Report(), folder).read_text(encoding="utf-8")
    assert {path.name for path in contents(folder)} == {"report.html", "report.json", "results.csv", "mine.pdf"}


def test_titles_cannot_choose_a_path_or_overwrite_each_other(tmp_path):
    tables = [Table(title=title, columns=["a"], rows=[[title]]) for title in ("../x", "X", "中", "文", "y" * 500)]
    write_report(Report(studies=[Study(title="", finding="", tables=tables)]), tmp_path / "out")
    assert len(list(tmp_path.glob("out/tables/*.csv"))) == len(tables)


def test_many_data_sets_are_folded_even_if_everything_crashed(report_of, tmp_path):
    datasets = [replace(report_of({}).datasets[0], name=name) for name in "abcd"]
    results = [Result(dataset=name, method="max", seed=0, status="crashed", error="boom") for name in "abcd"]
    html = write_report(Report(datasets=datasets, results=results), tmp_path).read_text(encoding="utf-8")
    assert "4 of 4 runs crashed" in html
    assert html.index("No data set has two methods") < html.index('<details class="chapter">')
    assert html.count("<pre>boom</pre>") == 4


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    flags = "gpu", "quic", "background-networking", "component-update", "sync"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=[f"--disable-{flag}" for flag in flags])


@pytest.mark.parametrize("width", [1280, 360])
def test_the_page_alone_works_offline_in_a_browser(browser, page, awkward, tmp_path, width):
    alone = tmp_path / page.name
    shutil.copy(page, alone)
    tab = browser.new_page(viewport={"width": width, "height": 740}, offline=True)
    requests, messages = [], []
    tab.on("request", lambda request: requests.append(request.url))
    tab.on("console", lambda message: messages.append(message.text))
    tab.goto(alone.as_uri())
    assert (requests, messages) == ([alone.as_uri()], [])

    headline = tab.locator(".headline").first
    assert headline.inner_text().startswith("onebit_localmax wins")
    assert headline.bounding_box()["y"] < 300
    assert tab.title() == tab.locator("h1").inner_text() == awkward
    assert tab.locator("#x").count() == 0
    assert tab.locator("#status pre").inner_text() == f"ValueError:\n{awkward}"
    assert tab.locator("tr", has_text="onebit_localmax").filter(has_text="optimal").count() == 0

    for summary in tab.locator("details:not([open]) > summary").element_handles():
        summary.click()
    assert tab.evaluate("document.documentElement.scrollWidth") <= width
    images = tab.evaluate("[...document.images].map(image => [image.naturalWidth, image.width])")
    assert len(images) == 14
    assert all(natural > 0 and shown > 0.8 * natural for natural, shown in images)


def test_the_examples_in_the_manual_run(tmp_path, monkeypatch):
    pages = [Path(__file__).parents[2] / "docs" / name for name in ("reports.md", "studies.md")]
    manual = "".join(page.read_text(encoding="utf-8") for page in pages)
    monkeypatch.chdir(tmp_path)
    write_report(Report(title="first"), Path("out"))
    for example in re.findall(r"```python\n(.*?)```", manual, re.DOTALL):
        exec(example, {})
    assert contents(Path("rebuilt")) == contents(Path("out"))
    assert Path("study/figures/estimation-error-rate.pdf").exists()

import json
import math
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from mcbench.methods.support.errors import InputError
from mcbench.reports.records import Progress, Report, Result, Trial
from mcbench.reports.schema import from_json, to_json
from mcbench.reports.studies import Grid, Series, Table


def test_a_report_survives_json_with_its_types_and_special_values(full_report):
    restored = from_json(Report, to_json(full_report))
    assert repr(restored) == repr(full_report)
    assert restored.results[3].params["gamma"] == math.inf
    assert math.isnan(restored.results[0].gap)


def test_a_process_that_only_rebuilds_a_report_keeps_its_special_values(full_report):
    script = (
        "from mcbench.reports.records import Report; from mcbench.reports.schema import from_json, to_json; "
        "print(to_json(from_json(Report, input())))"
    )
    command, text = [sys.executable, "-X", "utf8", "-c", script], to_json(full_report)
    done = subprocess.run(command, input=text, capture_output=True, encoding="utf-8", check=True)
    assert repr(from_json(Report, done.stdout)) == repr(full_report)


def test_numpy_scalars_keep_their_kind():
    result = Result(dataset="d", method="m", seed=0, status="finished", params={"a": np.int64(3), "b": np.True_})
    assert repr(result.params) == "{'a': 3, 'b': True}"


def test_a_fits_own_trials_and_progress_are_converted_for_storage():
    trial = Trial(params={"rank": np.int64(3)}, score=np.float32(0.5), passes=np.int32(7))
    step = Progress(passes=np.int64(1), seconds=0, objective=np.float32(2))
    result = Result(dataset="d", method="m", seed=0, status="finished", trials=[trial], history=[step])
    restored = from_json(Result, to_json(result))
    assert repr(restored.trials) == "(Trial(params={'rank': 3.0}, score=0.5, passes=7),)"
    assert repr(restored.history) == "(Progress(passes=1, seconds=0.0, objective=2.0, gap=nan),)"


def test_a_report_of_the_first_release_opens_unchanged():
    text = Path(__file__).with_name("format-1.json").read_text(encoding="utf-8")
    stored, again = (json.loads(each, parse_constant=str) for each in (text, to_json(from_json(Report, text))))
    assert stored["record"]["results"][-1]["trials"]
    assert stored["record"]["results"][-1]["history"]
    for part in ("datasets", "results", "provenance"):
        for before, after in zip(stored["record"][part], again["record"][part], strict=True):
            assert {name: after[name] for name in before} == before


def test_a_sweep_of_format_1_gets_its_families_and_keys_back():
    names = "a (size=10, sampling=x, y)", "a (size=20, sampling=None)", "b (k=1)"
    datasets = [{"name": name, "n_rows": 1, "n_cols": 1, "n_observations": 1} for name in names]
    results = [
        {"dataset": name, "method": "m", "seed": 0, "status": "finished", "variant": "zeta=0.5"} for name in names
    ]
    report = from_json(Report, json.dumps({"version": 1, "record": {"datasets": datasets, "results": results}}))
    assert [data.family for data in report.datasets] == ["a", "a", ""]
    assert [result.swept for result in report.results] == [
        {"dataset.size": 10, "dataset.sampling": "x, y", "method.zeta": 0.5},
        {"dataset.size": 20, "dataset.sampling": None, "method.zeta": 0.5},
        {"method.zeta": 0.5},
    ]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:50], "not a stored Report"),
        (lambda text: '{"version":1,"record":{"datasets":[3]}}', "damaged at 'datasets.0'"),
        (lambda text: "[]", "not a stored Report"),
        (lambda text: text.replace('"version":2', '"version":3'), "format version 3"),
        (lambda text: text.replace('"seed":0', '"seed":"x"'), "damaged at 'results.0.seed'"),
        (lambda text: text.replace('"score":', '"scor":'), "damaged at 'results.2.trials.0.scor"),
    ],
)
def test_damaged_json_gets_one_line_that_names_the_cause(full_report, damage, message):
    with pytest.raises(InputError, match=message) as caught:
        from_json(Report, damage(to_json(full_report)))
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda report: replace(report, results=report.results * 2), "two results"),
        (lambda report: replace(report, datasets=()), "no summary"),
        (lambda _: Table(title="t", columns=["a"], rows=[[1, 2]]), "1 cells in every row"),
        (lambda _: Table(title="t", columns=["a"], rows=[[1]], margins=[0]), "follows no column"),
        (lambda _: Table(title="t", columns=["a"], rows=[[1]], bold=[(1, 0)]), "bold cell"),
        (lambda _: Series(label="s", x=[1], y=[1], low=[0]), "one length"),
        (lambda _: Grid(x=[1, 2], y=[1], values=[[1], [2]]), "1 rows of 2 values"),
    ],
)
def test_inconsistent_records_are_refused(full_report, build, message):
    with pytest.raises(ValueError, match=message):
        build(full_report)


def test_records_and_terminal_text_load_no_plotting():
    modules = ", ".join(f"mcbench.reports.{name}" for name in ("records", "folder", "summary", "tables.scores"))
    code = f"import sys, {modules}; print(sorted({{'matplotlib', 'pandas', 'numba'}} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-P", "-c", code], text=True).strip() == "[]"

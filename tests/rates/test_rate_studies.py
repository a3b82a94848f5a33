"""Exact errors, the estimators' settings, and the studies from the command line."""

import numpy as np
import pytest
from mcbench.bench.cli import run
from mcbench.bench.studies.rates.designs import Labels, Point, Ratings
from mcbench.bench.studies.rates.estimators import Absolute, OneBit
from mcbench.bench.studies.rates.sweeps import Repetition
from mcbench.reports import page
from mcbench.reports.records import Report
from mcbench.reports.schema import from_json


def draw(design, x):
    return design.draw(Point(rows=30, cols=20, rank=2, x=x), seed=0)


@pytest.mark.parametrize("margin", [False, True])
def test_excess_risk_is_what_fresh_labels_show(margin):
    design = Labels(amplitude=1.0, margin=margin)
    sample = draw(design, 3000)
    guess, train = sample.truth + np.random.default_rng(1).normal(0, 2, (30, 20)), sample.train
    wrong = [np.mean(np.sign(m[train.row_codes, train.col_codes]) != train.values) for m in (guess, sample.truth)]
    assert design.errors(sample, guess)["excess risk"] == pytest.approx(wrong[0] - wrong[1], abs=0.003)
    assert np.linalg.matrix_rank(sample.truth) == 2
    assert (np.abs(sample.truth).min() == 1) == margin


@pytest.mark.parametrize("scheme", ["uniform", "skewed product", "two-block"])
def test_excess_error_is_what_fresh_ratings_show(scheme):
    design = Ratings(scheme=scheme, noise=0.7)
    sample = draw(design, 3000)
    guess, train = sample.truth + np.linspace(2, 0, 30)[:, None], sample.train
    loss = [np.mean(np.abs(m[train.row_codes, train.col_codes] - train.values)) for m in (guess, sample.truth)]
    assert design.errors(sample, guess)["excess error"] == pytest.approx(loss[0] - loss[1], abs=0.006)


def test_an_interpolating_fit_is_marked():
    design, estimator = Ratings(scheme="uniform", noise=0.3), Absolute(norm="gamma = 1")
    assert [estimator.estimate(draw(design, x), 1).ambiguous for x in (0.2, 8)] == [True, False]


def test_the_constrained_estimate_is_on_the_boundary_of_the_papers_set():
    estimator = OneBit(equation="(2) trace constrained", gamma=1.25, penalty=0.9)
    matrix, record, _ = estimator.estimate(draw(Labels(amplitude=1.0, margin=False), 20), 1)
    assert record.status == "optimal"
    assert np.abs(matrix).max() == pytest.approx(1.25, rel=1e-3)
    assert np.linalg.norm(matrix, "nuc") == pytest.approx(1.25 * np.sqrt(2 * 30 * 20), rel=1e-2)


def test_neighbouring_seeds_share_no_sample():
    design, line = Labels(amplitude=1.0, margin=False), (Point(rows=20, cols=20, rank=1, x=40),)
    estimators = (OneBit(equation="(4) penalised", gamma=1.25, penalty=0.9),)
    units = [
        Repetition(design=design, estimators=estimators, line=line, seed=s, repeat=r) for s in (0, 1) for r in (0, 1)
    ]
    assert len({unit.run(1)[0][0].errors["squared error"] for unit in units}) == 4


def test_all_four_studies_run_and_the_rate_controls_fail(tmp_path, monkeypatch):
    monkeypatch.setattr(page, "render", lambda report, folder: "<p>not drawn</p>")
    small = [f"{study}.seeds=3" for study in ("onebit", "logarithm", "localmax", "sizes")]
    small += ["onebit.matrices=[[40,30,2]]", "localmax.matrices=[[30,20,2]]", "localmax.regime.x=[4,16,64]"]
    small += ["logarithm.sizes=[20,30,40]", "sizes.sizes=[20,30,40]", "sizes.width=auto"]
    assert run(["+experiment=rates", "threads=1", f"output={tmp_path}", *(f"studies.{each}" for each in small)]) == 0
    onebit, logarithm, localmax, sizes = from_json(Report, (tmp_path / "report.json").read_bytes()).studies
    assert [sum(not v.control for v in each.verdicts) for each in (onebit, logarithm, localmax, sizes)] == [6, 2, 9, 11]
    for study in (onebit, localmax):
        assert all((verdict.outcome == "violated") == verdict.control for verdict in study.verdicts)


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("onebit.seeds=2", "seeds must be"),
        ("onebit.gamma=0.5", "gamma must be at least the amplitude"),
        ("onebit.margin.start=30", "leaves fewer than 3"),
        ("onebit.criteria.slack=-1", "criteria.slack must be"),
        ("onebit.matrices=[[12,12,20]]", "rank must be at most"),
        ("onebit.matrices=[]", "matrices must list"),
        ("logarithm.sizes=[400,200,100]", "increasing"),
        ("sizes.sizes=[100,200,100000]", "past the limit"),
    ],
)
def test_bad_options_are_refused_before_any_work(option, message, tmp_path, capsys):
    assert run(["+experiment=rates_large", f"studies.{option}", f"output={tmp_path}"]) == 2
    assert message in " ".join(capsys.readouterr().err.split())

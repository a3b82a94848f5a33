"""The two experiments that are open to any method, on small matrices and with plug-ins."""

import csv
import sys
from dataclasses import replace

import numpy as np
import pytest
from mcbench.bench.studies.rates.ball import Ball
from mcbench.datasets.synthetic import Synthetic
from mcbench.reports.page import render

RIVALS = '''
from types import SimpleNamespace

import numpy as np


def model(matrix):
    return SimpleNamespace(predict=lambda rows, cols: matrix[rows, cols])


class Signs:
    """Margins with no scale."""

    binary = True

    def fit(self, train):
        return model(np.ones(train.shape))


class Biased:
    """Its squared error is a vast multiple of s^-power."""

    binary = False

    def __init__(self, power):
        self.power = power

    def fit(self, train):
        return model(np.full(train.shape, 1e6 * len(train) ** (-self.power / 2)))


class Fussy:
    """The nearest matrix of rank `rank` to the filled table. With an odd seed it needs `odd` cells."""

    binary = False

    def __init__(self, rank=1, odd=0, seed=0):
        self.rank, self.needs = rank, odd * (seed % 2)

    def fit(self, train):
        if len(train) < self.needs:
            raise RuntimeError("too few")
        table = np.zeros(train.shape)
        for _ in range(150):
            table[train.rows, train.cols] = train.values
            left, values, right = np.linalg.svd(table, full_matrices=False)
            table = left[:, : self.rank] * values[: self.rank] @ right[: self.rank]
        return model(table)
'''
BALL = Ball(rows=96, cols=96, radius=2.0, noise=2.0, ranks=(1, 2, 4, 8), sizes=(1500, 4000, 9000))


def options(study, **values):
    return [f"studies.{study}.{key}={value}".replace(" ", "") for key, value in values.items()]


def drawn(run):
    """The page, and the names of its figures. Only the first facets are drawn, for each takes time."""
    (study,) = run.report.studies
    figures = [replace(plot, panels=plot.panels[:1]) for plot in study.figures]
    page = render(replace(run.report, studies=[replace(study, figures=figures)]), run.folder)
    return page, {path.stem for path in run.folder.glob("figures/*.pdf")}


MINIMAX = ["+experiment=minimax", "repeats=3", "threads=1"]
MINIMAX += options("minimax", rows=96, cols=96, ranks=list(BALL.ranks), sizes=list(BALL.sizes))
PHASE = ["+experiment=phase", "repeats=3", "threads=1"]
PHASE += options("phase", rows=20, cols=16, rank=2, conditions=[2], oversampling=[0.9, 4, 4.5])


@pytest.fixture
def study(bench, workspace):
    (workspace / "mine" / "rivals.py").write_text(RIVALS)
    for name in ("signs", "biased", "fussy"):
        (workspace / "mine" / "method" / f"{name}.yaml").write_text(f"_target_: rivals.{name.title()}\n")
    (workspace / "mine" / "method" / "broken.yaml").write_text("_target_: probe.Probe\nfault: nan\n")
    (workspace / "mine" / "method" / "fixed.yaml").write_text("_target_: rivals.Fussy\nrank: 1\n")
    # A later argument replaces an earlier one with its key.
    yield lambda *arguments: bench(
        *{each.partition("=")[0]: each for each in arguments}.values(), "task=compare", "datasets=[]"
    )
    sys.modules.pop("rivals", None)


@pytest.mark.parametrize("labels", [False, True])
def test_the_floor_is_the_error_of_the_posterior_mean_given_each_rows_pattern(labels):
    errors = []
    for seed in range(40):
        source = Synthetic(**BALL.options(4, 3000, labels), seed=seed)
        truth, seen = source.truth(), source.load().observations
        table = np.zeros(truth.shape)
        table[seen.rows, seen.cols] = seen.values
        # Entries are -1 or +1, so half the log odds is the signed sum over the noise's variance, or over 2 for labels.
        patterns = np.tanh(table.T @ truth.row_factors / (2 if labels else 4))
        errors.append(np.mean((truth.row_factors @ patterns.T - truth.dense()) ** 2))
    assert np.mean(errors) == pytest.approx(BALL.bayes_error(4, 3000, labels), rel=0.05)


def test_the_floor_has_the_minimax_rate():
    ball = replace(BALL, rows=4096, cols=4096, ranks=(1, 2, 4, 8, 16, 32), sizes=(40_000, 160_000, 640_000))
    assert ball.floor(640_000, False) / ball.floor(40_000, False) == pytest.approx(1 / 4, rel=0.05)


def test_minimax_tells_the_rate_from_the_slow_the_fast_and_the_unjudged(study):
    told = "{name:onebit_max,radius:2,gamma:inf,offsets:none,label:told}"
    powers = ",".join(f"{{name:biased,power:{power}}}" for power in (0.5, 0.3, 0.7))
    run = study(*MINIMAX, f"methods=[{told},{powers},signs,broken]")
    assert run.status == 1
    (found,) = run.report.studies
    assert [(each.outcome, each.control, each.evidence.rpartition("; ")[2]) for each in found.verdicts[1:]] == [
        ("consistent", False, "slope -0.50 (-0.50 to -0.50), allowed from -0.65 to -0.35"),
        ("violated", False, "too slow"),
        ("violated", False, "too fast"),
        ("inconclusive", False, "it gives no probabilities, so it has no squared error"),
        ("inconclusive", False, "36 of its 36 fits crashed"),
        ("violated", True, "too slow"),
        ("violated", True, "too fast"),
    ]
    assert len(run.rows) == 7 * 4 * 3 * 3
    assert all(row["n_train"] == row["dataset.size"] for row in run.rows if row["method"] != "broken")
    told = [row for row in run.rows if row["method"] == "onebit_max"]
    worst = np.array([float(row["true_mse"]) for row in told]).reshape(3, 4, 3).mean(axis=2).max(axis=1)
    name, data, *ratios = found.tables[0].rows[0]
    assert (name, data) == ("told", "labels")
    assert ratios == pytest.approx(worst / [BALL.floor(size, True) for size in BALL.sizes])
    assert 1 < min(ratios) < max(ratios) < 3
    assert run.report.provenance[0].seeds == (0, 1, 2)
    page, figures = drawn(run)
    assert page.count("violated (expected)") == 2
    assert figures == {"minimax-rate-worst-error-over-the-ball", "minimax-rate-error-at-each-rank"}


def test_phase_counts_successes_and_gives_the_rank_to_those_that_leave_it_open(study):
    run = study(*PHASE, "methods=[{name:fussy,odd:290,label:open},fixed,mean]")
    assert run.status == 1
    assert run.report.studies[0].tables[0].rows == (
        ("open", "here", "2", "4"),
        ("fixed", "here", "1", "over 4.5"),
        ("mean", "here", "no", "over 4.5"),
    )
    with open(run.folder / "phase.csv", encoding="utf-8") as file:
        shares = [float(row["Share"]) for row in csv.DictReader(file) if row["Method"] == "open"]
    assert shares == pytest.approx([0, 2 / 3, 1])
    assert {(row["oversampling"], row["n_train"]) for row in run.rows if row["method"] == "mean"} == {
        ("0.9", "61"),
        ("4.0", "272"),
        ("4.5", "306"),
    }


def test_phase_quotes_the_published_thresholds_and_says_when_they_do_not_apply(study):
    run = study(*PHASE, *options("phase", conditions=[10, 100000], oversampling=[4.5], give_rank=False), "method=fussy")
    table = run.report.studies[0].tables[0]
    assert table.rows[:2] == (
        ("fussy", "here", "1", "over 4.5", "4.5 or less"),
        ("MatrixIRLS", "published", "5", "1.5", "1.9"),
    )
    assert "departs from that protocol" in table.note
    page, figures = drawn(run)
    assert ("MatrixIRLS, published" in page, figures) == (True, {"exact-recovery-share-of-successes"})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([*MINIMAX, "repeats=2"], "needs repeats=3 or more"),
        ([*MINIMAX, *options("minimax", ranks=[1, 2, 3])], "ranks must reach past both"),
        ([*MINIMAX, *options("minimax", sizes=[1000, 3000, 10000])], "more than the 9,216 cells"),
        ([*MINIMAX, *options("minimax", rows=10**6)], "past the limit"),
        ([*PHASE, "methods=[mean,{name:fussy,label:mean}]"], "both called mean"),
        ([*PHASE, "methods=[signs]"], "exact recovery is from values"),
        ([*PHASE, *options("phase", oversampling=[2, 5])], "oversampling 5 is 340 observations"),
        ([*PHASE, *options("phase", oversampling=[3, 2])], "increasing order"),
        ([*PHASE, *options("phase", rank=1)], "rank 1 has condition number 2"),
    ],
)
def test_bad_options_are_refused(study, arguments, message):
    run = study("methods=[mean]", *arguments)
    assert (run.status, run.folder.exists()) == (2, False)
    assert message in " ".join(run.err.split())

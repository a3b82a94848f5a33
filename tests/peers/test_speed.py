"""The racing mechanism on made-up solvers, and the races' judgement on small problems. Nothing asserts a time."""

import csv
import math
import os
import runpy
import subprocess
import sys
from dataclasses import replace
from importlib import metadata
from pathlib import Path

import numpy as np
import pytest
from mcbench.bench.cli import run
from mcbench.bench.execution.store import Store
from mcbench.bench.execution.units import Failure
from mcbench.bench.execution.workers import Worker
from mcbench.bench.peers import cmfrec, softimpute
from mcbench.bench.peers.factors import Factors
from mcbench.bench.peers.smurff import Smurff
from mcbench.bench.studies.speed import accuracy, convergence, costs, objective, problems, sampling, scaling, study
from mcbench.bench.studies.speed.objective import Objective
from mcbench.bench.studies.speed.race import Conditions, Entrant, Outcome, Point, follow, least_steps, race
from mcbench.bench.studies.speed.results import Measurement, RaceResult
from mcbench.methods import LocalMax, MaxNorm, Observations, TraceNorm
from mcbench.methods.solver import solver
from mcbench.reports import page

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture
def conditions(tmp_path):
    return Conditions(store=Store(tmp_path / "store"), repeats=2, threads=1)


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(1)
    matrix = 3 + rng.normal(size=(20, 2)) @ rng.normal(size=(2, 15)) + 0.3 * rng.normal(size=(20, 15))
    return Observations.from_matrix(np.where(rng.random(matrix.shape) < 0.6, matrix, np.nan))


def geometric(name, calls, rates, **options):
    def solve(settings, steps):
        calls.append((name, steps))
        return settings["rate"] ** steps

    return Entrant(name=name, solve=solve, error=float, limit=50, candidates=[{"rate": r} for r in rates], **options)


@pytest.mark.parametrize("needed", [1, 2, 4, 5, 17, 33, 50, 51])
@pytest.mark.parametrize("shape", [lambda x: math.exp(-9 * x), lambda x: x**-3, lambda x: float(x < 1)])
def test_least_steps_are_exact(needed, shape):
    found = least_steps(lambda steps: shape(steps / needed), shape(1.0), first=4, limit=50)
    assert found == (needed if needed <= 50 else None)


def test_the_best_candidates_run_in_turns(conditions):
    calls = []
    fast, slow = race([geometric("a", calls, [0.99, 0.5, 0.1, 0.3]), geometric("b", calls, [0.5])], 2e-4, conditions)
    assert (fast.settings, fast.typical.steps, slow.typical.steps) == ({"rate": 0.1}, 4, 13)
    assert calls[-4:] == [("a", 4), ("b", 13)] * 2


def test_only_an_entrant_with_a_key_is_spared_a_second_search(conditions):
    def fits(conditions, **options):
        calls = []
        race([geometric("a", calls, [0.5], **options)], 2e-4, conditions)
        return len(calls)

    searching = fits(conditions, key="peer 1.0")
    assert fits(conditions, key="peer 1.0") < searching
    assert fits(conditions, key="peer 1.1") == fits(conditions) == fits(conditions) == searching
    assert fits(replace(conditions, fresh=True), key="peer 1.0") == searching


@pytest.mark.parametrize("library", ["numpy", "numba"])
def test_a_stored_optimum_is_found_again_with_another_version_of_a_library(conditions, monkeypatch, library):
    assert conditions.remembered("optimum", lambda: 1) == replace(conditions).remembered("optimum", lambda: 2) == 1
    version = metadata.version
    monkeypatch.setattr(metadata, "version", lambda name: "0.1" if name == library else version(name))
    assert replace(conditions).remembered("optimum", lambda: 3) == 3


@pytest.mark.parametrize("module", [solver, objective, cmfrec], ids=lambda module: module.__name__)
def test_what_is_stored_is_found_again_after_a_change_of_code(conditions, monkeypatch, module):
    key = ("sweeps", cmfrec.Cmfrec())
    assert conditions.remembered(key, lambda: 1) == replace(conditions).remembered(key, lambda: 2) == 1
    read, edited = Path.read_bytes, Path(module.__file__).resolve()
    monkeypatch.setattr(Path, "read_bytes", lambda file: read(file) + b"edited = 1" * (file.resolve() == edited))
    assert replace(conditions).remembered(key, lambda: 3) == 3


def test_methods_that_differ_in_any_option_do_not_share_an_optimum(data, conditions):
    train = problems.raw(data)
    judge = Objective(train=train, penalty=20.0)
    for offsets in ("none", "mean"):
        method = TraceNorm(penalty=20.0, offsets=offsets)
        error = problems.suboptimality(method, judge, data, conditions)
        assert error(problems.fit(replace(method, tol=1e-5), train)) == pytest.approx(0, abs=1e-4)


def test_the_races_give_libmf_the_raw_values(conditions, data, monkeypatch):
    monkeypatch.setattr(accuracy, "load", lambda *_, **__: data)
    monkeypatch.setattr(accuracy, "_against_libmf", lambda _, __, peer, *rest: peer)
    assert [race(conditions, dataset="").residuals for race in (accuracy.rmse, accuracy.log_loss)] == [False, False]


def test_bayes_races_to_the_error_at_which_a_sampler_ends(conditions, data, monkeypatch):
    class Constant(Smurff):
        module = package = "numpy"

        def solve(self, train, settings):
            return lambda rows, cols: np.full(len(rows), train.values.mean())

    monkeypatch.setattr(sampling, "load", lambda _: data)
    result = sampling.against(Constant(), {"epochs": 7}, conditions, "", ranks=(2,))
    (ours, theirs), (ratio, _, alone) = result.outcomes, result.measurements
    train, held, _ = accuracy.parts(data, 0.1, 0.1)
    assert theirs.typical.error == pytest.approx(np.sqrt(np.mean((held.values - train.values.mean()) ** 2)))
    assert ours.typical.error <= theirs.typical.error
    assert (ours.typical.steps, ratio.at_least, ratio.value) == (16, 50, theirs.seconds / ours.seconds)
    assert alone.what == "seconds for bayes with no options to stop by itself"


def test_a_goal_that_we_never_reach_is_a_missed_target(conditions):
    ours, peer = race([geometric("ours", [], [0.99]), geometric("peer", [], [0.5])], 1e-4, conditions)
    assert convergence.speed_up(ours, peer, 1e-9).verdict == "missed"
    assert convergence.speed_up(peer, ours, 1e-9).verdict == "met"


@pytest.mark.parametrize(("rank", "verdict"), [(15, "met"), (1, "missed")])
def test_only_a_certificate_meets_the_targets_of_a_self_stopped_fit(data, conditions, rank, verdict):
    ours, peer = (
        Outcome(name=name, settings={}, reached=True, runs=[Point(steps=1, seconds=seconds, error=0)], curve=[])
        for name, seconds in (("ours", 1e4), ("peer", 3e4))
    )
    method, train = TraceNorm(penalty=20.0, rank=rank), problems.raw(data)
    seconds, _, over, faster = convergence.certified(method, train, [ours, peer], conditions, certifiable=True)
    assert (over.at_most, over.verdict, faster.at_least, faster.verdict) == (3, verdict, 1, verdict)
    if verdict == "met":
        assert (over.value, faster.value) == (seconds.value / 1e4, 3e4 / seconds.value)


def test_a_continued_run_is_not_charged_for_overshooting():
    points = (Point(steps=steps, seconds=2.0 * steps, error=10 ** (-steps / 10)) for steps in (20, 30, 60, 90))
    assert follow("peer", points, 1e-4, limit=100).seconds == pytest.approx(80)


def test_the_trace_objective_ignores_how_factors_are_balanced(data):
    train = problems.raw(data)
    left, right = np.random.default_rng(0).normal(size=(20, 3)), np.random.default_rng(1).normal(size=(15, 3))
    matrix = left @ right.T
    expected = ((matrix[train.rows, train.cols] + 3 - train.values) ** 2).sum() / 2 + 2 * np.linalg.norm(matrix, "nuc")
    skewed = Factors(left=left * [1, 10, 100], right=right / [1, 10, 100], mean=3)
    assert Objective(train=train, penalty=2 * math.sqrt(300))(skewed) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize(
    ("method", "zeta_tau"), [(TraceNorm(), None), (LocalMax(zeta=0.2, tau=0.3), (0.2, 0.3)), (MaxNorm(), (1, 1))]
)
def test_the_judge_and_the_solver_agree_on_the_objective(data, method, zeta_tau):
    train = problems.raw(data)
    fit = problems.fit(replace(method, penalty=20.0, offsets="mean", tol=1e-5), train)
    assert Objective(train=train, penalty=20.0, zeta_tau=zeta_tau)(fit) == pytest.approx(fit.objective, rel=1e-5)


def test_a_fit_below_the_reference_optimum_is_refused(data, conditions):
    train, method = problems.raw(data), TraceNorm(penalty=20.0, offsets="mean")
    error = problems.suboptimality(method, Objective(train=train, penalty=20.0), data, conditions, passes=3)
    with pytest.raises(ValueError, match="below the reference optimum"):
        error(problems.fit(method, train))


def test_scs_is_given_our_max_norm_problem(data, conditions):
    train, method = problems.raw(data), MaxNorm(penalty=20.0, offsets="mean")
    error = problems.suboptimality(method, Objective(train=train, penalty=20.0, zeta_tau=(1, 1)), data, conditions)
    assert error(convergence.semidefinite(train, 20.0, 2000)) < 1e-4


def test_every_installed_peer_reaches_our_trace_norm_optimum(data, conditions, monkeypatch):
    with_empty_rows = Observations.from_codes(data.row_codes, data.col_codes, data.values, range(40), range(15))
    monkeypatch.setattr(convergence, "load", lambda _: with_empty_rows)
    finding = convergence.trace(conditions, dataset="", ridge=2, rank=8, target=1, in_r=True)
    missing = [reason for peer in (cmfrec.Cmfrec(), softimpute.SoftImpute()) if (reason := peer.unavailable())]
    assert list(finding.skipped) == missing
    assert [outcome.typical.error <= 1e-4 for outcome in finding.outcomes] == [True] * (3 - len(missing))


@pytest.mark.parametrize(("name", "count"), [("pass-10m", 3), ("memory-10m", 2), ("onebit-1m", 4), ("norms-100k", 5)])
def test_the_races_with_no_peer_measure_all_that_they_should(data, conditions, monkeypatch, name, count):
    for module in (costs, convergence):
        monkeypatch.setattr(module, "load", lambda _, threshold=None: data.binarized(threshold) if threshold else data)
    result = study.Race(name=name, conditions=replace(conditions, repeats=1)).run(1)
    assert [math.isfinite(each.value) for each in result.measurements] == [True] * count


@pytest.fixture
def speed(tmp_path, monkeypatch):
    """Runs made-up races in this process, and gives the status and the rows of speed.csv."""
    monkeypatch.setattr(Worker, "run", lambda self, item: item.run())

    def speed(races, *arguments):
        monkeypatch.setattr(study, "RACES", races)
        status = run(["+experiment=speed", "studies.speed.repeats=1", f"output={tmp_path}", *arguments])
        with (tmp_path / "speed.csv").open() as file:
            return status, list(csv.DictReader(file))

    return speed


def test_a_failed_race_is_reported_and_the_others_are_kept(speed, tmp_path):
    def broken(_):
        raise OSError("no data")

    def toy(conditions):
        outcomes = tuple(race([geometric("a", [], [0.5])], 1e-4, conditions))
        return RaceResult(measurements=(Measurement(what="ratio", value=2.0, at_least=3),), outcomes=outcomes)

    status, rows = speed({"broken": broken, "toy": toy})
    assert status == 1
    assert {row["race"]: row["verdict"] for row in rows} == {"toy": "missed", "broken": "failed"}
    assert "no data" in (tmp_path / "report.html").read_text()
    assert "race broken: Traceback" in (tmp_path / "errors.log").read_text()


def test_an_optimum_is_taken_from_the_store_and_a_time_never_is(speed, monkeypatch):
    monkeypatch.setattr(page, "render", lambda report, folder: "<p>not drawn</p>")
    runs = iter([1, 2, 3])

    def toy(conditions):
        number = next(runs)
        values = {"time": number, "optimum": conditions.remembered("optimum", lambda: number)}
        return RaceResult(measurements=tuple(Measurement(what=k, value=v, at_most=0) for k, v in values.items()))

    for arguments, expected in (([], [1, 1]), ([], [2, 1]), (["fresh=true"], [3, 3])):
        status, rows = speed({"toy": toy}, *arguments)
        assert (status, [float(row["measured"]) for row in rows]) == (0, expected)


def test_each_race_has_a_process_of_its_own_after_the_compilers(tmp_path, monkeypatch):
    workers = {}

    def note(worker, item):
        workers[item.label.split()[1]] = worker
        return Failure(label=item.label, cause="not run")

    monkeypatch.setattr(Worker, "run", note)
    monkeypatch.setattr(page, "render", lambda report, folder: "<p>not drawn</p>")
    run(["+experiment=speed", "studies.speed.races=[netflix,max-120]", f"output={tmp_path}"])
    assert list(workers) == ["kernels,", "netflix", "max-120"]
    assert len(set(workers.values())) == 3


def test_an_unknown_race_gets_the_choices(capsys):
    assert run(["+experiment=speed", "studies.speed.races=[trace-100]"]) == 2
    assert "trace-100k" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("typed", "passed", "cpu"),
    [
        ("", "", None),
        ("max-120 --fresh threads=1 netflix", "threads=1 studies.speed.races=[max-120,netflix] fresh=true", None),
        ("trace-100k --no-avx512", "studies.speed.races=[trace-100k]", "haswell"),
    ],
)
def test_the_launcher_starts_the_experiment(monkeypatch, typed, passed, cpu):
    started = []
    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr(sys, "argv", ["speed", *typed.split()])
    monkeypatch.setattr("mcbench.bench.cli.main", lambda: started.append((sys.argv[1:], os.getenv("NUMBA_CPU_NAME"))))
    runpy.run_module("mcbench.bench.speed", run_name="__main__")
    assert started == [(["+experiment=speed", *passed.split()], cpu)]


def test_the_launcher_has_not_loaded_numba_when_it_reads_its_arguments():
    command = [sys.executable, "-X", "importtime", "-m", "mcbench.bench.speed", "--help"]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "argparse" in imported
    assert "numba" not in imported


def test_the_critical_path_is_the_largest_tile_of_each_phase(monkeypatch):
    monkeypatch.setattr("mcbench.methods.solver.design.block_counts", lambda *_: (4, 2))
    table = np.random.default_rng(0).normal(size=(8, 4))
    table[:, 2:][::2] = np.nan
    cells = TraceNorm().design(Observations.from_matrix(table)).cells(np.float32)
    assert scaling.critical_share(cells) == pytest.approx(1 / 4)
    table[:, 1:] = np.nan
    table[0] = 1
    cells = TraceNorm().design(Observations.from_matrix(table)).cells(np.float32)
    assert scaling.critical_share(cells) == pytest.approx((3 + 3) / 11)

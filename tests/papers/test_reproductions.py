"""Each experiment on a small stand-in, and the parts of its protocol that could go wrong unseen."""

import math
from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from mcbench.bench.cli import run
from mcbench.bench.comparison.fitting import recorded_fit
from mcbench.bench.studies import evidence
from mcbench.bench.studies.papers import blocks, edge, noise, ratings, signs, simulation
from mcbench.bench.studies.papers.cost import Cost
from mcbench.bench.studies.papers.holdout import Holdout
from mcbench.bench.studies.papers.rating_fits import Candidates, Cell, Lattice, Scored, Stopped, Tuned
from mcbench.datasets.lowrank import LowRank
from mcbench.datasets.synthetic import Synthetic
from mcbench.methods import LocalMax
from mcbench.reports import page
from mcbench.reports.records import Blocks, Report
from mcbench.reports.schema import from_json
from mcbench.reports.statistics import Estimate

METHOD = LocalMax(zeta=0.1, tau=0.05, rank=4, offsets="mean", certify=False, tol=1e-5)


@pytest.fixture
def bench(tmp_path, monkeypatch, capsys):
    """Runs an experiment with options for its study, and gives the status, what was printed and the study."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MCBENCH_DATA", str(tmp_path / "no data"))
    monkeypatch.setattr(page, "render", lambda report, folder: "<p>not drawn</p>")

    def bench(experiment, study, **options):
        overrides = [f"studies.{study}.{key}={value}" for key, value in options.items()]
        status = run([f"+experiment={experiment}", "threads=1", "output=out", *overrides])
        written = tmp_path / "out" / "report.json"
        found = from_json(Report, written.read_bytes()).studies[0] if written.exists() else None
        return status, "".join(capsys.readouterr()), found

    return bench


@pytest.fixture
def stars(tmp_path):
    """Ratings with a clear structure of rank 2, as a folder in the Netflix layout and as a CSV file."""
    rng = np.random.default_rng(0)
    matrix = np.clip(np.round(3 + LowRank.draw((120, 150), 2, rng).dense() + rng.normal(0, 0.5, (120, 150))), 1, 5)
    seen = [(movie, np.flatnonzero(rng.random(150) < 0.7)) for movie in range(120)]
    (tmp_path / "prize").mkdir()
    (tmp_path / "prize" / "combined_data_1.txt").write_text(
        "".join(f"{m + 1}:\n" + "".join(f"{u + 1},{matrix[m, u]:g},2005-01-01\n" for u in users) for m, users in seen)
    )
    lines = [f"u{user},m{movie},{matrix[movie, user]:g}\n" for movie, users in seen for user in users]
    (tmp_path / "stars.csv").write_text("user,item,rating\n" + "".join(lines))
    return {"dataset": "file", "path": "stars.csv", "validation": 5000, "test": 400}


@pytest.fixture(scope="module")
def holdout():
    source = Synthetic(rows=60, cols=50, rank=2, size=1800)
    return Holdout(source=source, fingerprint=source.load().fingerprint, size=1800, validation=301, test=407, seed=0)


def records(table):
    return [dict(zip(table.columns, row, strict=True)) for row in table.rows]


def cells(observations):
    return set(zip(observations.row_codes.tolist(), observations.col_codes.tolist(), strict=True))


def test_the_defaults_are_the_papers_grids():
    full = simulation.Simulation()
    assert len(full.sizes) * len(full.ranks) * full.trials * len(full.grid) ** 2 * len(full.lambdas) == 484_000
    names = [cell.method for cell in ratings.RatingsTable().cells]
    assert Counter(names) == {"weighted": 1, "smoothed": 4, "localmax": 10, "max": 1, "trace": 1}


@pytest.mark.parametrize("experiment", ["localmax_simulation", "localmax_simulation_quick"])
def test_the_simulation_fits_its_whole_grid(bench, experiment):
    status, _, study = bench(experiment, "simulation", sizes=[30], ranks=[2], trials=3, steps=2)
    assert status == 0
    (errors,), (cost,) = records(study.tables[0]), records(study.tables[-1])
    assert cost["fits"] == 3 * 9 * 10
    assert all(0.05 < errors[method] < 0.4 for method in simulation.FAMILIES)  # predicting 0 gives 0.5


def test_a_draw_follows_the_protocol_and_the_papers_lambda():
    method = LocalMax(rank=8, offsets="none", certify=False, tol=1e-8)
    draw = simulation.Draw(size=30, rank=2, seed=0, grid=(0.0, 1.0), lambdas=(64.0,), method=method)
    signal, noisy, (seen, held, unseen) = draw.sample()
    assert (len(seen), len(held), len({*seen, *held, *unseen})) == (180, 180, 900)
    assert np.std(noisy - signal) == pytest.approx(0.3, abs=0.03)

    # Proximal gradient on the paper's own objective: the sum of squares plus lambda * nuclear norm / n.
    matrix = np.zeros(900)
    for _ in range(1500):
        matrix[seen] = noisy[seen]
        left, values, right = np.linalg.svd(matrix.reshape(30, 30))
        matrix = (left * np.maximum(values - 64 / 30 / 2, 0) @ right).ravel()
    assert draw.run(1).error("trace") == pytest.approx(np.mean((matrix - signal)[unseen] ** 2), rel=2e-3)


def test_each_method_chooses_on_validation_within_its_own_cells():
    validation, test = [[5, 9, 7], [3, 1, 6], [4, 9, 8]], [[10, 0, 12], [13, 14, 15], [16, 0, 0]]
    surface = simulation.Surface(validation=validation, test=test, cost=Cost())
    chosen = {method: surface.error(method) for method in simulation.FAMILIES}
    assert chosen == {"weighted": 10, "smoothed": 13, "localmax": 14, "max": 15, "trace": 16}


@pytest.mark.parametrize(("shift", "outcome"), [(-1, "consistent"), (0, "inconclusive"), (1, "violated")])
def test_the_simulations_claim_can_fail(shift, outcome):
    rng, centre = np.random.default_rng(0), np.diag([0.0, 1.0, 0.0])
    trials = [
        simulation.Surface(
            validation=(-centre).tolist(), test=rng.normal(5 + shift * centre, 0.1).tolist(), cost=Cost()
        )
        for _ in range(10)
    ]
    assert simulation.Simulation(steps=2).study({(2, 30): trials}).verdicts[0].outcome == outcome


def test_verdicts_allow_for_their_number():
    borderline = Estimate(value=-2.2, error=1.0, df=100)
    assert evidence.below_zero([borderline]) == ["consistent"]
    assert evidence.below_zero([borderline, Estimate(value=0.1, error=1.0, df=100)]) == ["inconclusive"] * 2


def test_a_holdout_has_exact_sizes_and_no_shared_cell(holdout):
    parts = holdout.parts()
    assert [len(part) for part in (parts.train, parts.validation, parts.test)] == [1092, 301, 407]
    assert cells(parts.known) == cells(parts.train) | cells(parts.validation)
    assert len(cells(parts.known) | cells(parts.test)) == 1800
    assert cells(replace(holdout, seed=1).parts().test) != cells(parts.test)
    with pytest.raises(ValueError, match="has changed"):
        replace(holdout, fingerprint="other").parts()


def test_test_values_change_no_choice(holdout):
    parts, chosen = holdout.parts(), []
    for test in (parts.test, parts.test.binarized(0)):
        data = SimpleNamespace(parts=lambda test=test: replace(parts, test=test))
        units = (
            Tuned(data=data, method=METHOD),
            Lattice(data=data, method=replace(METHOD, penalty=50), density=2, reach=1),
        )
        chosen.append([unit.run(1).best for unit in units])
    for honest, spoiled in zip(*chosen, strict=True):
        assert honest.penalty == spoiled.penalty
        assert honest.test < spoiled.test


def test_the_lattice_brackets_the_same_penalty_from_either_side(holdout):
    runs = [Lattice(data=holdout, method=replace(METHOD, penalty=p), density=2, reach=2).run(1) for p in (20, 400)]
    assert runs[0].best.penalty == runs[1].best.penalty
    for found in runs:
        steps = {round(2 * math.log2(fit.penalty / found.best.penalty), 6) for fit in found.fits}
        assert steps >= {-2, -1, 0, 1, 2}


def test_stopped_fits_lie_on_one_descent(holdout):
    method = replace(METHOD, penalty=100.0)
    short, long = (replace(method, tol=0, max_passes=passes) for passes in (30, 200))
    cost = Cost()
    first, second = (cost.count(recorded_fit(each, holdout.parts().train)).history for each in (short, long))
    assert cost.capped == 2
    assert len(first) > 3
    assert [step.objective for step in first[:-2]] == [step.objective for step in second[: len(first) - 2]]
    early, late = Stopped(data=holdout, method=method, passes=(3, 200)).run(1).fits
    assert early.passes < late.passes
    assert early.test > late.test


def test_the_table_takes_a_copy_of_netflix(bench, stars):
    options = stars | {"dataset": "netflix", "path": "prize"}
    status, printed, study = bench("localmax_ratings", "ratings", rank=4, **options)
    assert status == 0
    assert "local max 0.9090, smoothed 0.9096" in printed
    norms, grid = records(study.tables[0]), records(study.tables[1])
    assert len(grid) == 17
    assert len({row["penalty"] for row in grid}) > 10
    assert all(0.5 < row["test RMSE"] < 0.8 for row in grid)
    for norm in norms:
        own = [row for row in grid if row["norm"] == norm["norm"].split()[0]]
        assert norm["test RMSE"] == min(own, key=lambda row: row["validation RMSE"])["test RMSE"]


def test_the_investigation_runs_and_quotes_no_figure_for_other_data(bench, stars):
    status, printed, study = bench("localmax_edge", "edge", splits=2, rank=4, density=2, passes=[5, 40], **stars)
    assert status == 0
    assert "published" not in printed
    differences, errors, stops = map(records, study.tables[:3])
    assert (len(differences), len(errors), sum(row["chosen"] for row in stops)) == (7, 8, 2)
    for difference, (first, second) in zip(
        differences[:6], [(0, 1), (2, 3), (3, 1), (4, 5), (6, 7), (7, 5)], strict=True
    ):
        assert difference["difference in RMSE"] == pytest.approx(
            errors[first]["test RMSE"] - errors[second]["test RMSE"]
        )


@pytest.mark.parametrize(("shift", "outcome"), [(-0.01, "consistent"), (0.01, "violated")])
def test_the_investigation_would_see_an_edge(shift, outcome):
    rng, study = np.random.default_rng(0), edge.Edge()

    def fitted(cell):
        rmse = rng.normal(0.8 + shift * (cell.tau > 0), 1e-4)
        groups = Blocks(counts=(1,) * 8, sums={"rmse": rng.normal(rmse, 1e-4, 8) ** 2})
        fit = Scored(penalty=1.0, passes=1, validation=1.0, test=rmse, clipped=rmse, blocks=groups)
        return Candidates(fits=(fit,), cost=Cost())

    used = {cell for pair in study.contrasts for cell in pair}
    curves = {(offsets, cell): [fitted(cell) for _ in range(5)] for offsets in edge.OFFSETS for cell in used}
    verdicts = study.study(curves, {(cell, 1.0): fitted(cell) for cell in edge.PAPERS_PAIR}, 0.1).verdicts
    assert {verdict.outcome for verdict in verdicts if verdict.claim.startswith("localmax")} == {outcome}
    assert Cell(0.3, 0.0).label in verdicts[1].claim


def test_two_blocks_prints_the_published_figures(bench):
    status, printed, study = bench("two_blocks", "blocks", size=200, small=30, samples=4000, rank=4, trials=2)
    assert status == 0
    assert "weighted 0.4301, unweighted 0.4981" in printed
    for row in records(study.tables[0]):
        assert row["excess error"] == pytest.approx((row["small block"] + row["large block"]) / 2)
        assert row["small block"] < row["large block"] < 1.1


def test_the_exact_excess_error_is_what_a_fresh_sample_sees_beyond_the_noise():
    design = blocks.TwoBlocks(size=200, small=30, samples=20_000, rank=4)
    errors = blocks.PenaltyPath(design=design, method=design.methods()[0], seed=0).run(1)
    excess = [errors.excess(step) for step in range(len(design.penalties))]
    assert np.array(errors.validation) - blocks.NOISE**2 == pytest.approx(excess, abs=0.06)
    assert np.ptp(excess) > 0.2


def test_errors_from_factors_equal_those_of_dense_matrices():
    rng = np.random.default_rng(0)
    fit, truth = LowRank.draw((20, 20), 5, rng), LowRank.draw((20, 20), 2, rng)
    assert blocks.block_error(fit, truth, np.s_[6:]) == pytest.approx(
        np.mean((fit.dense() - truth.dense())[6:, 6:] ** 2)
    )
    left, values, right = np.linalg.svd(fit.dense())
    assert noise.leading_part(fit) == pytest.approx(values[0] * np.outer(left[:, 0], right[0]))


def test_moderate_noise_is_best(bench):
    options = {"size": 60, "observed": 0.8, "trials": 4, "rank": 6, "log_sigmas": [-2, -0.5, 1]}
    status, printed, study = bench("onebit_noise", "noise", **options)
    assert status == 0
    assert "published 0.125 at log10 sigma -0.5" in " ".join(printed.split())
    rows = records(study.tables[0])
    assert [row["published"] for row in rows if row["log10 sigma"] == -2] == [0.740, 0.837]
    for low, middle, high in (rows[:3], rows[3:]):
        assert middle["squared error"] < min(low["squared error"], high["squared error"], middle["not truncated"])


def test_signs_beat_offsets_where_there_are_no_offsets(bench, stars):
    status, printed, study = bench("onebit_ratings", "signs", splits=3, **stars)
    assert status == 0
    assert "Published" not in printed
    rows = {row["method"]: row for row in records(study.tables[0])}
    assert list(rows) == list(signs.METHODS)
    assert rows["onebit_trace"]["overall"] > rows["offsets"]["overall"]
    assert study.verdicts[0].outcome == "consistent"


@pytest.mark.parametrize(
    ("experiment", "study", "options", "cause"),
    [
        ("localmax_simulation", "simulation", {"sizes": [20]}, "no cell for the test"),
        ("localmax_simulation", "simulation", {"lambdas": []}, "lambdas must be"),
        ("localmax_ratings", "ratings", {"taus": [0]}, "the grid needs"),
        ("localmax_ratings", "ratings", {"zetas": [0.1, 2]}, "zeta must be"),
        ("localmax_edge", "edge", {"splits": 1}, "splits must be"),
        ("localmax_edge", "edge", {"passes": [10, 0]}, "passes must be"),
        ("localmax_edge", "edge", {"tol": 2}, "tol must be"),
        ("two_blocks", "blocks", {"rank": 0}, "rank must be"),
        ("two_blocks", "blocks", {"small": 5000}, "small must be"),
        ("onebit_noise", "noise", {"log_sigmas": [0, -1, 1]}, "increasing order"),
    ],
)
def test_bad_options_are_refused_before_any_fit(bench, experiment, study, options, cause):
    status, printed, found = bench(experiment, study, **options)
    assert (status, found) == (2, None)
    assert cause in printed


@pytest.mark.parametrize(
    ("options", "cause"), [({"dataset": "netflix"}, "no open address"), ({"dataset": "synthetic"}, "needs more than")]
)
def test_missing_or_small_data_is_named(bench, options, cause):
    status, printed, _ = bench("localmax_ratings", "ratings", **options)
    assert status != 0
    assert cause in printed

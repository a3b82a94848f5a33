"""Peers as methods. Those that are not installed are skipped; the shared code is tested without any."""

from dataclasses import dataclass, field, replace

import numpy as np
import pytest
from mcbench.bench.peers.base import Peer, fit_residuals
from mcbench.bench.peers.cmfrec import Cmfrec
from mcbench.bench.peers.factors import Factors, Samples, Triples
from mcbench.bench.peers.libmf import LibMF, OneBitLibMF
from mcbench.bench.peers.myfm import MyFM, OneBitMyFM, features
from mcbench.bench.peers.smurff import OneBitSmurff, Smurff
from mcbench.bench.peers.softimpute import SoftImpute
from mcbench.bench.peers.surprise import SurpriseSVD
from mcbench.methods import Observations, SmoothedTraceNorm


def installed(*peers):
    return [
        pytest.param(peer, id=type(peer).__name__, marks=[pytest.mark.skip(reason)] if reason else [])
        for peer in peers
        for reason in [peer.unavailable()]
    ]


@pytest.fixture(scope="module")
def ratings():
    """Rank 2 around a mean of 3, with text ids. Offsets explain none of it, and noise leaves an RMSE of 0.1."""
    rng = np.random.default_rng(0)
    matrix = 3 + 0.7 * rng.normal(size=(60, 2)) @ rng.normal(size=(2, 50)) + 0.1 * rng.normal(size=(60, 50))
    rows, cols = np.nonzero(rng.random(matrix.shape) < 0.7)
    return Observations([f"user {row}" for row in rows], 100 + 7 * cols, matrix[rows, cols]).split(0.2)


@dataclass(frozen=True, kw_only=True)
class Constant(Peer):
    """Predicts `level`, and notes how many observations each fit was given."""

    rank: int = 1
    level: float | None = None
    start: float = 0.1
    module = package = "numpy"
    sizes: list = field(default_factory=list)

    def __post_init__(self):
        pass

    def variants(self, train):
        return [{"level": self.start}]

    def solve(self, train, settings):
        self.sizes.append(len(train.values))
        return lambda rows, cols: np.where((rows < 0) | (cols < 0), -1.0, settings["level"])


@dataclass(frozen=True, kw_only=True)
class Shifted(Peer):
    """Predicts 1, or `1 + shift` in its second variant."""

    rank: int = 1
    shifted: bool | None = None
    shift: float | None = None
    module = package = "numpy"

    def variants(self, train):
        return [{"shifted": False}, {"shifted": True, "shift": 0.5}]

    def solve(self, train, settings):
        return lambda rows, cols: np.full(len(rows), 1 + (settings["shift"] if settings["shifted"] else 0.0))


def rmse(fit, test):
    return np.sqrt(np.mean((fit.predict(test.rows, test.cols) - test.values) ** 2))


def test_the_variant_is_chosen_on_validation_data_and_reported(ratings):
    train, held = ratings
    fit = Shifted().fit(train)
    assert fit.params["shifted"] is True
    assert fit.params["shift"] == pytest.approx(2)
    assert fit.predict(held.rows[:1], held.cols[:1]) == pytest.approx(3)
    fit = Shifted().fit(train, validation=Observations(held.rows, held.cols, np.ones(len(held))))
    assert fit.params["shifted"] is False
    assert "shift" not in fit.params


def test_a_fixed_variant_is_kept_though_another_is_better(ratings):
    fit = Shifted(shifted=False).fit(ratings[0])
    assert (fit.params["shifted"], fit.trials) == (False, ())


def test_a_parameter_selects_the_variants_in_which_it_takes_effect(ratings):
    fit = Shifted(shift=100.0).fit(ratings[0])
    assert (fit.params["shifted"], fit.params["shift"], fit.trials) == (True, 100.0, ())
    with pytest.raises(ValueError, match=r"no variant that takes all of shifted=False, shift=2\.0"):
        Shifted(shifted=False, shift=2.0).fit(ratings[0])


def test_a_fit_to_residuals_sees_no_offsets_and_gets_them_back():
    rows, cols = np.indices((200, 200)).reshape(2, -1)
    values = 3 + np.sin(rows) + np.cos(cols)
    seen = []

    def solve(residuals):
        seen.append(residuals.values)
        return lambda rows, cols: np.full(len(rows), 10.0)

    entries = fit_residuals(Triples(rows=rows, cols=cols, values=values, shape=(200, 200)), solve)
    assert np.abs(seen[0]).max() < 0.1
    assert entries(rows, cols) == pytest.approx(values - seen[0] + 10)
    assert entries(np.array([-1]), np.array([0])) == pytest.approx(14, abs=0.1)


def test_implicit_features_count_a_cell_once_and_leave_an_unknown_row_empty():
    described = features(np.array([0, 0, 0, 1]), np.array([0, 2, 2, 1]), (2, 3), implicit=True).toarray()
    assert described == pytest.approx(np.array([[1, 0, 0.5**0.5, 0, 0.5**0.5], [0, 1, 0, 1, 0], [0, 0, 0, 0, 0]]))


def test_the_ordered_probit_is_offered_only_for_few_levels(ratings):
    train, _ = ratings
    stars = Observations(train.rows, train.cols, train.values.round())
    assert {variant["ordinal"] for variant in MyFM().variants(stars)} == {False, True}
    assert {variant["ordinal"] for variant in MyFM().variants(train)} == {False}
    for peer, data in ((MyFM(ordinal=True), train), (OneBitMyFM(ordinal=True), train.binarized(3))):
        with pytest.raises(ValueError, match="2 to 20 distinct levels"):
            peer.variants(data)


def test_tuning_holds_data_out_and_then_fits_all_of_it(ratings):
    train, _ = ratings
    peer = Constant(budget=12, holdout=0.25)
    fit = peer.fit(train)
    assert fit.params["level"] == pytest.approx(3, rel=0.1)
    assert peer.sizes == [len(train) - round(len(train) / 4)] * 4 * len(fit.trials) + [len(train)]


def test_a_peer_is_scored_on_the_cells_that_our_own_methods_are(ratings):
    """With X held at zero and no offsets, our method predicts 0, as this peer does at a level of almost 0."""
    train, _ = ratings
    ours = SmoothedTraceNorm(penalty=1e9, offsets="none", seed=3).fit(train).trials[0]
    theirs = Constant(budget=1, seed=3, start=1e-9).fit(train).trials[0]
    assert theirs.score == pytest.approx(ours.score, rel=1e-6)
    assert Constant(budget=1, seed=4, start=1e-9).fit(train).trials[0].score != pytest.approx(ours.score, rel=1e-4)


def test_the_observations_of_one_cell_are_fitted_without_tuning():
    assert Constant().fit(Observations([0, 0], [0, 0], [1.0, 2.0])).trials == ()


def test_a_fixed_parameter_is_not_tuned(ratings):
    peer = Constant(level=5.0)
    fit = peer.fit(ratings[0])
    assert (fit.params["level"], fit.trials, len(peer.sizes)) == (5.0, (), 1)


def test_an_id_without_training_data_reaches_the_library_as_unknown():
    train = Observations(["a", "b", "c"], [1, 2, 1], [1.0, 2.0, 3.0]).take([0, 1])
    assert Constant(level=5.0).fit(train).predict(["a", "c", "new", "a"], [2, 1, 1, 9]).tolist() == [5, -1, -1, -1]


def test_factors_give_an_unknown_row_the_offsets_that_are_known():
    factors = Factors(
        left=np.array([[2.0]]), right=np.array([[3.0]]), mean=100, row_offsets=np.ones(1), col_offsets=np.full(1, 10.0)
    )
    assert factors(np.array([0, -1, 0, -1]), np.array([0, 0, -1, -1])).tolist() == [117, 110, 101, 100]


@pytest.mark.parametrize(
    "option", [{"rank": 0}, {"regularization": -1.0}, {"epochs": 2.5}, {"holdout": 1}, {"step": 0}]
)
def test_a_bad_option_is_named(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        LibMF(**option)


def test_a_missing_peer_is_named(monkeypatch, tmp_path, ratings):
    monkeypatch.setenv("MCBENCH_RSCRIPT", str(tmp_path / "Rscript"))
    with pytest.raises(ValueError, match="softImpute needs R"):
        SoftImpute().fit(ratings[0])
    monkeypatch.setattr(Cmfrec, "module", "no_such_library")
    assert "cmfrec is not installed" in Cmfrec().unavailable()


@pytest.mark.parametrize(
    "peer",
    installed(
        SurpriseSVD(), Cmfrec(), LibMF(), MyFM(epochs=60), Smurff(epochs=60, budget=2), SoftImpute(regularization=1.0)
    ),
)
def test_a_peer_recovers_a_low_rank_matrix(peer, ratings):
    train, test = ratings
    fit = replace(peer, rank=8, threads=1).fit(train)
    assert rmse(fit, test) < test.values.std() / 3
    assert fit.predict(["stranger"], [-5]) == pytest.approx(3, abs=0.5)


@pytest.mark.parametrize(
    "peer",
    installed(
        Cmfrec(regularization=1.0, weighted=False, implicit=False, row_bias_ratio=1.0, col_bias_ratio=1.0),
        SurpriseSVD(regularization=0.01, epochs=30, step=0.001, row_bias_ratio=1.0, col_bias_ratio=1.0),
    ),
)
@pytest.mark.parametrize(("option", "shrunk"), [("row_bias_ratio", 0), ("col_bias_ratio", 1)])
def test_a_ridge_on_one_sides_biases_shrinks_that_side_alone(peer, option, shrunk):
    rows, cols = np.indices((30, 40)).reshape(2, -1)
    train = Observations(rows, cols, np.sin(rows) + np.cos(cols))
    factors = replace(peer, rank=1, threads=1, **{option: 1e4}).fit(train).entries
    spreads = [factors.row_offsets.std(), factors.col_offsets.std()]
    assert spreads[shrunk] < 0.05 < 0.3 < spreads[1 - shrunk]


def cells_by_taste(rng):
    """Rows of two tastes, and observed cells that show them: each row rates every other column more often."""
    taste = np.resize([1.0, -1.0], 1000)
    return taste, *np.nonzero(rng.random((1000, 40)) < np.where(taste[:, None] == taste[:40], 0.5, 0.15))


@pytest.mark.parametrize("peer", installed(MyFM(rank=2, epochs=60, threads=1)))
def test_myfm_learns_from_which_cells_are_observed(peer):
    rng = np.random.default_rng(0)
    taste, rows, cols = cells_by_taste(rng)
    matrix = np.outer(taste, np.resize([1.0, 1.0, -1.0, -1.0], 40))
    train = Observations(rows, cols, matrix[rows, cols] + 3 * rng.normal(size=len(rows)))
    truth = Observations.from_matrix(matrix)
    plain, implicit = (rmse(replace(peer, implicit=on).fit(train), truth) for on in (False, True))
    assert implicit < 0.9 * plain


@pytest.mark.parametrize("peer", installed(Cmfrec(rank=4, regularization=5.0, weighted=False, budget=1, threads=1)))
def test_cmfrec_learns_from_which_cells_are_observed_as_much_as_it_is_told_to(peer):
    rng = np.random.default_rng(0)
    taste, rows, cols = cells_by_taste(rng)
    train = Observations(rows, cols, rng.normal(size=len(rows)))

    def unexplained_taste(**options):
        return np.linalg.lstsq(replace(peer, **options).fit(train).entries.left, taste)[1].item() / len(taste)

    assert unexplained_taste(implicit=False) > 0.9
    assert unexplained_taste(implicit_weight=0.01) > 0.9
    assert unexplained_taste(implicit_weight=20.0) < 0.5


@pytest.mark.parametrize("peer", installed(MyFM(rank=2, epochs=10, ordinal=True)))
def test_the_ordered_probit_survives_a_holdout_that_leaves_one_level(peer):
    fit = peer.fit(Observations([0, 1], [0, 1], [1.0, 2.0]))
    assert [trial.score for trial in fit.trials] == [1, 1]


@pytest.mark.parametrize("peer", installed(LibMF(rank=2)))
def test_libmf_takes_the_residuals_where_offsets_explain_the_values(peer):
    rng = np.random.default_rng(0)
    rows, cols = np.nonzero(rng.random((100, 100)) < 0.15)
    train = Observations(rows, cols, 50 + np.sin(rows) + np.cos(cols) + rng.normal(size=len(rows)))
    assert replace(peer, threads=1).fit(train).params["residuals"] is True


@pytest.mark.parametrize("peer", installed(MyFM(rank=4, epochs=60, ordinal=True, implicit=False)))
def test_the_ordered_probit_predicts_in_the_units_of_uneven_levels(peer, ratings):
    levels = np.array([-10.0, 0.0, 1.0, 30.0])
    train, test = (Observations(p.rows, p.cols, levels[np.digitize(p.values, [2.3, 3, 3.7])]) for p in ratings)
    fit = peer.fit(train)
    predicted = fit.predict(test.rows, test.cols)
    assert -10 <= predicted.min() < -9
    assert 29 < predicted.max() <= 30
    assert rmse(fit, test) < rmse(replace(peer, ordinal=False).fit(train), test)


@pytest.mark.parametrize("peer", installed(OneBitLibMF(), OneBitMyFM(epochs=60), OneBitSmurff(epochs=60)))
def test_a_one_bit_peer_s_probabilities_are_near_those_that_drew_the_labels(peer, ratings):
    rng = np.random.default_rng(0)
    truth = 1 / (1 + np.exp(-1.5 * np.outer(rng.normal(size=150), rng.normal(size=120))))
    fit = replace(peer, rank=4, threads=1).fit(Observations.from_matrix(1.0 * (rng.random(truth.shape) < truth)))
    chance = fit.predict_proba(*np.indices(truth.shape).reshape(2, -1))
    assert np.abs(chance - truth.ravel()).mean() < 0.06
    assert np.polyfit(chance, truth.ravel(), 1)[0] == pytest.approx(1, abs=0.15)
    with pytest.raises(ValueError, match="1-bit labels"):
        peer.fit(ratings[0])


@pytest.mark.parametrize(
    "peer", installed(SoftImpute(rank=4, regularization=1.0), Smurff(rank=4, epochs=40, budget=1, threads=1))
)
def test_a_peer_does_not_add_up_a_repeated_cell(peer, ratings):
    train, test = ratings
    twice = Observations(*(np.tile(part, 2) for part in (train.rows, train.cols, train.values)))
    assert np.abs(peer.fit(twice).predict(test.rows, test.cols) - test.values).mean() < 0.2


def test_samples_give_the_mean_of_the_link_for_few_cells_and_for_many():
    left, right = np.random.default_rng(0).normal(size=(2, 3, 21, 2))
    samples = Samples(left=left, right=right, link=lambda draw, scores: draw + scores**2)
    whole, at = 1 + np.mean((left @ right.mT) ** 2, axis=0), np.arange(-1, 20)
    assert samples(at, at[::-1]) == pytest.approx(whole[at, at[::-1]])
    assert samples(np.repeat(at, 21), np.tile(at, 21)) == pytest.approx(whole[np.ix_(at, at)].ravel())


@pytest.mark.parametrize("kind", ["MyFMRegressor", "MyFMOrderedProbit", "MyFMClassifier"])
def test_myfm_s_draws_predict_as_the_library_does_with_the_pattern_on_both_sides(kind, ratings):
    myfm = pytest.importorskip("myfm")
    train, test = ratings
    stars, (n, m) = train.values.round().clip(2, 4), train.shape
    values = {"MyFMRegressor": (stars - stars.mean()) / stars.std(), "MyFMOrderedProbit": stars - 2}.get(
        kind, stars > 3
    )
    peer = OneBitMyFM() if kind == "MyFMClassifier" else MyFM(ordinal=kind == "MyFMOrderedProbit")
    fit = replace(peer, rank=3, epochs=12, implicit=True, budget=1).fit(train := train.with_values(1.0 * values))

    rows, cols = train.row_codes, train.col_codes
    sides = features(rows, cols, (n, m), True), features(cols, rows, (m, n), True)
    seen, asked = (
        list(map(myfm.RelationBlock, (cells.row_codes, cells.col_codes), sides, strict=True)) for cells in (train, test)
    )
    own = getattr(myfm, kind)(rank=3, random_seed=0)
    own.fit(None, train.values, X_rel=seen, n_iter=12, group_shapes=[n, m, m, n])
    expected = getattr(own, "predict_proba", own.predict)(None, asked)
    found = getattr(fit, "predict_proba", fit.predict)(test.rows, test.cols)
    assert found == pytest.approx(expected @ [0, 1, 2] if expected.ndim == 2 else expected, abs=1e-4)


@pytest.mark.parametrize("peer", installed(Smurff(rank=2, epochs=40, adaptive=True, residuals=False, threads=1)))
def test_smurff_takes_a_value_at_the_mean_for_an_observation(peer):
    """It is stored as a zero in a sparse matrix."""
    matrix = np.outer(np.resize([1.0, -1.0], 40), np.resize([1.0, -1.0], 40))
    matrix[:20, :20] = 0
    rows, cols = np.indices(matrix.shape).reshape(2, -1)
    assert peer.fit(Observations(rows, cols, matrix.ravel())).predict(rows, cols) == pytest.approx(
        matrix.ravel(), abs=0.2
    )

"""The compiled kernels against short NumPy twins."""

import numpy as np
import pytest
from mcbench import methods as m
from mcbench.methods.kernels import workspace
from mcbench.methods.objective.losses import LOSSES
from mcbench.methods.solver import design as design_module
from mcbench.methods.solver import spectral
from mcbench.methods.support.threads import ThreadPool
from scipy import special, stats

from .samples import low_rank


def twin(loss, x, y):
    """Values and slopes."""
    if loss == "squared":
        return (x - y) ** 2 / 2, x - y
    if loss == "logistic":
        return np.logaddexp(0, -x * y), -y * special.expit(-x * y)
    return -special.log_ndtr(x * y), -y * np.sqrt(2 / np.pi) / special.erfcx(-x * y / np.sqrt(2))


def evaluated(train, loss, rank, dtype, spread=1.0):
    method = m.TraceNorm(penalty=1.0, rank=rank, loss=loss, offsets="none")
    design = method.design(train)
    point = method.solver(design, ThreadPool(2)).point
    point.resize(rank, dtype)
    point.pose(method.problem(design))
    point.seed(0, spread * np.sqrt(rank), np.random.default_rng(0))
    point.evaluate()
    codes = design.oriented(train.row_codes, train.col_codes)
    return point, design.places[0][codes[0]], design.places[1][codes[1]]


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 2e-5), (np.float64, 1e-11)])
@pytest.mark.parametrize("rank", [3, 30, 47, 113])
@pytest.mark.parametrize(("loss", "spread"), [("squared", 1), ("logistic", 2), ("probit", 2), ("probit", 300)])
def test_a_pass_gives_the_loss_and_both_gradients(loss, spread, rank, dtype, tolerance, monkeypatch):
    layout = {3: (2, 1), 30: (16, 4), 47: (4, 4), 113: (8, 2)}[rank]
    monkeypatch.setattr(design_module, "block_counts", lambda *_: layout)
    train = low_rank(150, 500, 25_000, binary=loss != "squared", skew=1.5)
    point, rows, cols = evaluated(train, loss, rank, dtype, spread)
    point.evaluate()  # a second pass finds nothing left of the first
    assert (point.work.observed.blocks, point.work.observed.copies) == (layout[0], layout[0] // layout[1])
    x = point.x.astype(float)
    y = train.values / point.design.units.scale if loss == "squared" else 2 * train.values - 1
    values, slopes = twin(loss, (x[rows] * x[cols]).sum(axis=1), y)
    gradient = np.zeros_like(x)
    np.add.at(gradient, rows, slopes[:, None] * x[cols])
    np.add.at(gradient, cols, slopes[:, None] * x[rows])
    assert point.progress["data_value"] == pytest.approx(values.sum(), rel=tolerance)
    assert np.abs(point.work.vectors[workspace.GRADIENT] - gradient).max() <= tolerance * np.abs(gradient).max()


@pytest.mark.parametrize("loss", ["logistic", "probit"])
@pytest.mark.parametrize("margin", [-1e8, -700, -38, -5, -1e-9, 0, 0.3, 5, 38, 700, 1e8])
def test_one_bit_losses_are_accurate_at_extreme_margins(loss, margin):
    x, y = np.array([float(margin)]), np.ones(1)
    with np.errstate(over="ignore"):
        expected = twin(loss, x, y)[0][0]
    assert LOSSES[loss].total(x, y) == pytest.approx(expected, rel=1e-11, abs=1e-20)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_lanczos_bounds_enclose_the_singular_value_at_every_step_and_close_in(dtype):
    train = low_rank(400, 300, 20_000, skew=0.3)
    point, rows, cols = evaluated(train, "squared", 20, dtype)
    x, weights = point.x.astype(float), np.random.default_rng(0).uniform(0.5, 2, len(point.x))
    slopes = (x[rows] * x[cols]).sum(axis=1) - train.values / point.design.units.scale
    dense = np.zeros((len(x), len(x)))
    np.add.at(dense, (rows, cols), slopes / np.sqrt(weights[rows] * weights[cols]))
    exact = np.linalg.norm(dense, 2)
    gram = spectral.Gram(point, weights)
    assert gram.size > spectral.DENSE_UP_TO
    for _, (low, high) in zip(range(20), gram.bounds(np.random.default_rng(0)), strict=False):
        assert low * (1 - 1e-6) <= exact <= high
    assert high <= exact * (1 + 1e-4)


def test_the_stated_failure_probability_is_that_of_the_quantile():
    assert 0.9 < stats.chi2.cdf(spectral._CHI_SQUARED_QUANTILE, 16) / spectral.FAILURE_PROBABILITY <= 1


@pytest.mark.parametrize("layout", [(4, 1), (16, 4)])
def test_a_fit_and_its_certificate_do_not_depend_on_the_tiles_or_the_threads(layout, monkeypatch):
    train, options = low_rank(60, 300, 6000, skew=1.5), {"penalty": 300.0, "gamma": 1.0, "tol": 1e-5}
    plain = m.TraceNorm(**options).fit(train)
    monkeypatch.setattr(design_module, "block_counts", lambda *_: layout)
    one, two = (m.TraceNorm(**options, threads=threads).fit(train) for threads in (1, 2))
    assert (one.objective, one.gap) == (two.objective, two.gap)
    assert one.status == "optimal"
    assert one.objective == pytest.approx(plain.objective, rel=2e-5)


@pytest.mark.parametrize(
    "shape", [(8_000_000, 69_878, 10_677), (20_000_000, 162_541, 59_047), (80_000_000, 480_189, 17_770)]
)
def test_a_pass_over_a_large_rating_set_can_use_16_threads(shape):
    assert design_module.block_counts(*shape)[0] >= 16

import numpy as np
import pytest
from mcbench.methods import Fit, Observations, SmoothedTraceNorm, Status
from mcbench.methods.data.seen import Seen


@pytest.fixture(scope="session")
def truth():
    """Rank two plus column effects, about a mean of 3."""
    rng = np.random.default_rng(0)
    return 3 + 0.6 * rng.normal(size=(60, 2)) @ rng.normal(size=(2, 25)) + 0.5 * rng.normal(size=25)


@pytest.fixture(scope="session")
def matrix(truth):
    holed = np.where(np.random.default_rng(1).random(truth.shape) < 0.6, truth, np.nan)
    holed.flags.writeable = False
    return holed


@pytest.fixture(scope="session")
def method():
    return SmoothedTraceNorm(zeta=0.5, penalty=20.0, rank=4)


@pytest.fixture(scope="session")
def fit(method, matrix):
    return method.fit(Observations.from_matrix(matrix))


@pytest.fixture
def drawn():
    """Makes a model from random numbers, with factors of very different lengths."""

    def draw(rows, cols, width, density=0.3, seed=0):
        rng = np.random.default_rng(seed)
        mask = rng.random((rows, cols)) < density
        mask[0] = True
        cells = Observations.from_matrix(np.where(mask, 1.0, np.nan))
        return Fit(
            method="trace",
            params={},
            loss="squared",
            noise=1.0,
            row_ids=cells.row_ids,
            col_ids=cells.col_ids,
            row_counts=cells.row_counts,
            col_counts=cells.col_counts,
            mean=3.0,
            row_offsets=rng.normal(size=rows),
            col_offsets=rng.normal(size=cols),
            row_factors=rng.normal(size=(rows, width)) * rng.lognormal(-1, 1, (rows, 1)),
            col_factors=rng.normal(size=(cols, width)) * rng.lognormal(-1, 1, (cols, 1)),
            row_ridge=np.ones((2, width)),
            objective=1.0,
            status=Status.OPTIMAL,
            seen=Seen.of(cells),
        )

    return draw

"""The corrected dual point. `test_against_programs.py` holds its gaps to the optimum on small problems too."""

from dataclasses import replace

import numpy as np
import pytest
from mcbench import methods as m
from mcbench.methods.solver.certificate import Certificate
from mcbench.methods.solver.correction import corrected
from mcbench.methods.solver.solution import solution
from mcbench.methods.solver.spectral import DENSE_UP_TO, Gram
from mcbench.methods.support.threads import ThreadPool

from . import oracle
from .samples import low_rank


def gaps(method, train, roughly):
    """The objective after a rough descent, and its certified gaps without and with the correction."""
    design = method.design(train)
    solver, problem = method.solver(design, ThreadPool(1)), method.problem(design)
    solver.approach(problem, roughly, 1000)
    point, objective = solver.point, solution(solver.point, problem).objective
    plain = Certificate(point, problem).gap(objective, method.tol, solver.rng)
    nearby, _ = corrected(point, problem, plain.weights, method.tol * objective, solver.rng)
    better = Certificate(nearby, problem).gap(objective, method.tol, solver.rng)
    return objective * design.units.objective, plain.settled(), better.settled()


@pytest.mark.parametrize(
    "method",
    [
        m.TraceNorm(penalty=2000.0, offsets="mean"),
        m.SmoothedTraceNorm(zeta=0.5, radius=1.5),
        m.SmoothingSegment(penalty=1000.0, loss="logistic"),
    ],
    ids=lambda method: method.name,
)
def test_it_closes_most_of_the_gap_and_stays_under_the_optimum(method):
    train = low_rank(400, DENSE_UP_TO + 44, 12_000, rank=8, noise=0.5, skew=0.5, binary=method.binary)
    method = replace(method, rank=62, offset_penalty=5.0, tol=1e-4, threads=1)
    objective, plain, gap = gaps(method, train, 3e-4)
    assert gap < plain / 4
    assert objective * (1 - gap) <= replace(method, tol=1e-5).fit(train).objective


@pytest.mark.parametrize("loss", ["squared", "logistic", "probit"])
@pytest.mark.parametrize("rank", [2, 6])
def test_a_corrected_gap_holds_far_from_the_optimum_and_at_a_rank_cap(loss, rank):
    method = m.SmoothedTraceNorm(zeta=0.3, penalty=3.0, loss=loss, rank=rank, offset_penalty=2.0, tol=1e-6)
    train = low_rank(8, 6, 60, rank=3, skew=0.2, binary=method.binary)
    objective, _, gap = gaps(method, train, 0.03)
    best, _ = oracle.optimum(method, train, method.design(train).units.mean, 2.0)
    assert gap < 1
    assert objective * (1 - gap) <= best * (1 + 2e-6)


@pytest.mark.parametrize("kept", [slice(0, 8), slice(3, 8), slice(0, 1)], ids=["top", "without the top", "one"])
def test_the_deflated_test_never_passes_a_bound_that_is_too_low(kept):
    method = m.TraceNorm(penalty=6000.0, rank=8, offset_penalty=5.0)
    design = method.design(low_rank(400, DENSE_UP_TO + 44, 12_000, rank=4, skew=0.3))
    solver = method.solver(design, ThreadPool(1))
    solver.approach(method.problem(design), 1e-4, 100)
    solver.point.evaluate()
    gram, rng = Gram(solver.point, solver.point.weights), np.random.default_rng(0)
    values, vectors = np.linalg.eigh(gram._times_any(np.eye(gram.size)))
    sigma, leading = np.sqrt(values[-1] * gram.unit), vectors[:, ::-1][:, kept]
    for blur in (0, 1e-4, 1e-2):
        assert not gram.is_under(sigma * (1 - 1e-5), leading + blur * rng.standard_normal(leading.shape), rng)
    assert gram.is_under(sigma * 1.0002, leading, rng)

"""Permuting, transposing and rescaling the data, and the number of threads, change the answer only as they should."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mcbench import methods as m

from .samples import low_rank, matrix_of

seeded = settings(derandomize=True, max_examples=12, deadline=None, database=None)
seeds = st.integers(0, 10_000)
convex = st.sampled_from(
    [
        m.TraceNorm(penalty=15),
        m.WeightedTraceNorm(penalty=10, loss="absolute"),
        m.MaxNorm(penalty=8),
        m.LocalMax(zeta=0.2, tau=0.3, penalty=10, gamma=0.8),
        m.SmoothingSegment(radius=0.5),
    ]
)


@seeded
@given(seeds, st.sampled_from([m.LocalMax(), m.AdaptiveNorm(tau=0), m.OneBitMaxConstrained(gamma=2)]))
def test_the_order_of_the_observations_changes_no_bit_even_with_tuning(seed, method):
    train = low_rank(14, 11, 120, seed=seed, binary=method.binary, skew=0.5)
    rows, cols = np.char.add("u", train.rows.astype(str)), train.cols * 10**15
    order = np.random.default_rng(seed).permutation(len(train))
    method = replace(method, holdout=0.5)
    first = method.fit(m.Observations(rows, cols, train.values))
    second = method.fit(m.Observations(rows[order], cols[order], train.values[order]))
    assert np.array_equal(first.predict(rows, cols), second.predict(rows, cols))


@seeded
@given(seeds, convex)
def test_transposing_and_relabelling_keep_the_optimum(seed, method):
    train, method = low_rank(14, 11, 120, seed=seed), replace(method, tol=1e-4)
    relabelled = np.random.default_rng(seed).permutation(14)[train.row_codes]
    other = m.Observations.from_codes(train.col_codes, relabelled, train.values, np.arange(11), np.arange(14))
    assert method.fit(other).objective == pytest.approx(method.fit(train).objective, rel=1e-4)


@seeded
@given(seeds, st.sampled_from([m.LocalMax(), m.AdaptiveNorm(tau=0), m.MaxNorm(loss="absolute")]), st.integers(-30, 30))
def test_rescaling_the_values_rescales_a_tuned_fit(seed, method, exponent):
    train, scale = low_rank(20, 15, 250, seed=seed, skew=0.5), 2.0**exponent
    scaled = m.Observations.from_codes(
        train.row_codes, train.col_codes, train.values * scale, *map(np.arange, (20, 15))
    )
    fits = [replace(method, holdout=0.5).fit(data) for data in (train, scaled)]
    np.testing.assert_allclose(
        *(f.predict(train.rows, train.cols) / c for f, c in zip(fits, (1, scale), strict=True)), atol=0.02
    )


@pytest.mark.parametrize(("scale", "shift"), [(1e6, 0), (1e-6, 0), (1, 1e6), (1e-3, 1e6)])
def test_large_and_small_values_give_the_same_matrix(scale, shift):
    train = low_rank(20, 15, 200, skew=0.3)
    method = m.LocalMax(zeta=0.2, tau=0.3, penalty=15, tol=1e-5)
    moved = replace(method, penalty=15 * scale).fit(
        m.Observations(train.rows, train.cols, train.values * scale + shift)
    )
    assert moved.status == "optimal"
    np.testing.assert_allclose(matrix_of(moved) / scale, matrix_of(method.fit(train)), atol=0.01)


LARGE = low_rank(900, 400, 250_000, binary=True, skew=0.5)


@pytest.mark.parametrize(
    "method", [m.LocalMax(zeta=0.5, tau=0.2, penalty=3000), m.OneBitMaxConstrained(radius=4, gamma=3, tol=0.05)]
)
def test_the_number_of_threads_changes_no_bit(method, monkeypatch):
    """The pool is told of more cores than there may be, since it starts no more threads than that."""
    monkeypatch.setattr("mcbench.methods.support.threads.usable_cores", lambda: 7)
    fits = [replace(method, threads=threads, rank=6).fit(LARGE) for threads in (1, 2)]
    before, alive = set(threading.enumerate()), set()
    fits += [replace(method, threads=7, rank=6).fit(LARGE, monitor=lambda _: alive.update(threading.enumerate()))]
    assert len(alive - before) >= 3
    for fit in fits[1:]:
        assert np.array_equal(fit.row_factors, fits[0].row_factors)
        assert (fit.objective, fit.gap, fit.passes) == (fits[0].objective, fits[0].gap, fits[0].passes)


def objective(_=None):
    return m.TraceNorm(penalty=3000, rank=6, threads=2).fit(LARGE).objective


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_fits_run_side_by_side_in_threads_and_after_a_fork():
    expected = objective()
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(objective, range(3))) == [expected] * 3
    if "fork" in multiprocessing.get_all_start_methods():
        child = multiprocessing.get_context("fork").Process(target=lambda: os._exit(objective() != expected))
        child.start()
        child.join(120)
        assert child.exitcode == 0


@pytest.mark.filterwarnings("ignore::mcbench.methods.ConvergenceWarning")
def test_the_entry_bound_holds_no_dense_matrix():
    train = low_rank(6000, 6000, 60_000, binary=True, skew=0.2)
    method = m.OneBitPenalized(penalty=5000, gamma=0.5, rank=4, max_passes=12)
    method.fit(low_rank(300, 300, 3000, binary=True, skew=0))
    tracemalloc.start()
    fit = method.fit(train)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6000 * 6000 * 4 / 2
    assert 0.49 < np.abs(fit.row_factors[:500] @ fit.col_factors.T).max() <= 0.5


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_ctrl_c_ends_an_endless_fit_and_its_threads():
    program = """
import signal, numpy as np
from mcbench.methods import MaxNorm
signal.signal(signal.SIGINT, signal.default_int_handler)
matrix = np.random.default_rng(0).standard_normal((500, 400))
MaxNorm(penalty=5e3, tol=0, max_passes=10**9).fit(matrix, monitor=lambda p: p.passes > 50 and print(flush=True))
"""
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        try:
            child.stdout.readline()
            child.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in child.communicate(timeout=60)[1]
        finally:
            child.kill()


def test_a_large_shuffled_set_is_arranged_as_a_plain_sort_would():
    rng = np.random.default_rng(0)
    rows, cols, values = rng.integers(0, 3000, 600_001), rng.integers(0, 900, 600_001), rng.random(600_001)
    cells, order = m.Observations(rows, cols, values), np.lexsort((values, cols, rows))
    assert np.array_equal(np.c_[cells.rows, cells.cols, cells.values], np.c_[rows, cols, values][order])

"""The timed workloads, and the process that runs one for each name on its input and answers with the CPU seconds.

They use the public interface alone, so that the same file runs on the reference revision. Each is shaped so that the
part it is named for takes most of its time, or else returns that part's seconds.
"""

import os
import sys
import time
import warnings
from dataclasses import replace
from functools import cache, partial
from itertools import count
from unittest import mock

from mcbench import methods as m

from .problems import low_rank


def _passes(passes, **options):
    """Rows are long, so the pass over the cells outweighs the vector work."""
    method = m.TraceNorm(penalty=1e4, tol=0, max_passes=passes, **options)
    return partial(method.fit, m.Observations(*low_rank(300, 250, 100_000, binary=method.binary)))


def _fit():
    return partial(m.LocalMax(zeta=0.5, tau=0.1, penalty=6000).fit, m.Observations(*low_rank(1000, 600, 60_000)))


def _certificate():
    """A fit that ends optimal, of which only the certificates count."""
    train, method = m.Observations(*low_rank(1500, 1000, 100_000)), m.TraceNorm(penalty=8000, rank=14, tol=1e-3)

    def certificate_seconds():
        with mock.patch("time.perf_counter", time.process_time):  # the fit then times them by our clock
            return method.fit(train).certificate_seconds

    return certificate_seconds


def _weak_directions():
    """So many that the gap lags far behind the error, unless the dual point is corrected."""
    return m.TraceNorm(penalty=3600, rank=94, tol=1e-4), m.Observations(*low_rank(1000, 600, 60_000))


def _self_stopped():
    method, train = _weak_directions()
    return partial(method.fit, train)


def _first_reached():
    """The fewest passes that bring the same fit within its `tol`."""
    method, train = _weak_directions()
    goal = replace(method, tol=1e-5).fit(train).objective * (1 + method.tol)
    fits = (partial(replace(method, tol=0, max_passes=passes).fit, train) for passes in count(1))
    return next(fit for fit in fits if fit().objective <= goal)


def _default(rows, cols):
    return partial(m.LocalMax().fit, m.Observations(*low_rank(rows, cols, 75_000, skew=0)))


def _tall():
    """Few cells a row, under weights that move."""
    return partial(m.LocalMax(zeta=0.5, tau=0.1, penalty=3000).fit, m.Observations(*low_rank(10_000, 25, 75_000)))


def _tuned():
    return partial(m.AdaptiveNorm().fit, m.Observations(*low_rank(400, 300, 30_000)))


def _entry_bound():
    """Few observations of many cells, so that the scans outweigh the passes."""
    method = m.TraceNorm(penalty=2000, gamma=1.5, rank=14, tol=0, max_passes=25)
    return partial(method.fit, m.Observations(*low_rank(1500, 1000, 30_000)))


def _indexing():
    """From shuffled triples with sparse ids to the solver's layout."""
    rows, cols, values = low_rank(20_000, 3000, 400_000)
    rows, cols, method = 7919 * rows, 31 * cols, m.Offsets(offset_penalty=5, tol=0, max_passes=1)
    return lambda: method.fit(m.Observations(rows, cols, values))


def _prediction():
    rows, cols, values = low_rank(5000, 3000, 1_500_000)
    fit = m.TraceNorm(penalty=1e4, tol=0, max_passes=3).fit(m.Observations(rows[::20], cols[::20], values[::20]))
    return partial(fit.predict, rows, cols)


WORKLOADS = {
    "pass_squared": partial(_passes, 100),
    "pass_logistic": partial(_passes, 80, loss="logistic"),
    "pass_wide": partial(_passes, 24, rank=126),
    "fit": _fit,
    "certificate": _certificate,
    "self_stopped": _self_stopped,
    "tall": _tall,
    "tuned": _tuned,
    "entry_bound": _entry_bound,
    "indexing": _indexing,
    "prediction": _prediction,
}

WAITS = {
    "self_stopped": (_self_stopped, _first_reached, 3),
    "tall_table": (partial(_default, 10_000, 25), partial(_default, 500, 500), 8),  # fixed costs weigh more here
}
"""What a user waits for, what that is measured against on the same revision, and the limit of their ratio."""

_ALL = WORKLOADS | {f"{name}.{side}": wait[side] for name, wait in WAITS.items() for side in (0, 1)}


def _serve():
    if hasattr(os, "sched_setaffinity"):  # both sides of a comparison meet the same core and the same neighbours
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    warnings.simplefilter("ignore", m.ConvergenceWarning)
    prepare = cache(lambda name: _ALL[name]())
    print(m.__file__, flush=True)
    for line in sys.stdin:
        work = prepare(line.strip())
        started = time.process_time()
        result = work()
        print(result if isinstance(result, float) else time.process_time() - started, flush=True)


if __name__ == "__main__":
    _serve()

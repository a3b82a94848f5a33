"""The timed workloads, and the process that runs one for each name on its input and answers with the CPU seconds.

They use the public interface alone, so that the same file runs on the reference revision. Each is shaped so that the
part it is named for takes most of its time, or else returns that part's seconds.
"""

import os
import sys
import time
import warnings
from functools import cache, partial
from unittest import mock

from mcbench import methods as m

from .problems import low_rank


def _passes(count, **options):
    """Rows are long, so the pass over the cells outweighs the vector work."""
    method = m.TraceNorm(penalty=1e4, tol=0, max_passes=count, **options)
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
    "entry_bound": _entry_bound,
    "indexing": _indexing,
    "prediction": _prediction,
}


def _serve():
    if hasattr(os, "sched_setaffinity"):  # both sides of a comparison meet the same core and the same neighbours
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    warnings.simplefilter("ignore", m.ConvergenceWarning)
    prepare = cache(lambda name: WORKLOADS[name]())
    print(m.__file__, flush=True)
    for line in sys.stdin:
        work = prepare(line.strip())
        started = time.process_time()
        result = work()
        print(result if isinstance(result, float) else time.process_time() - started, flush=True)


if __name__ == "__main__":
    _serve()

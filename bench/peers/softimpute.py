"""softImpute (Hastie and Mazumder): the trace norm by alternating least squares, in an R process."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from ...methods import Observations
from ...methods.support.checks import Count, NonNegative
from ...methods.support.errors import InputError
from .base import Entries, Peer, Settings, fit_residuals, spread_of
from .factors import Factors, Triples

Advance = Callable[[int, float], tuple[Factors, float]]
"""Run at most so many more iterations, or until the relative change is this small; gives R's seconds in all too."""


def _rscript() -> str | None:
    return shutil.which(os.environ.get("MCBENCH_RSCRIPT", "Rscript"))


@cache
def _version(rscript: str) -> str:
    """Empty if this R does not have the package."""
    command = [rscript, "-e", "cat(format(packageVersion('softImpute')))"]
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()


@contextmanager
def session(train: Triples, *, rank: int, regularization: float, threads: int, seed: int = 0) -> Iterator[Advance]:
    """A fit that can be continued. The values must be centred, and no cell may repeat: R would add the values up."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        train.rows.astype(np.int32).tofile(folder / "rows")
        train.cols.astype(np.int32).tofile(folder / "cols")
        train.values.astype(np.float64).tofile(folder / "values")
        numbers = (*train.shape, len(train.values), rank, regularization, seed)
        command = [str(_rscript()), str(Path(__file__).with_suffix(".R")), name, *map(str, numbers)]
        env = os.environ | {"OPENBLAS_NUM_THREADS": str(threads), "OMP_NUM_THREADS": str(threads)}
        pipe = subprocess.PIPE
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT, text=True, env=env) as r:

            def advance(iterations: int, threshold: float) -> tuple[Factors, float]:
                assert r.stdin
                assert r.stdout
                print(iterations, threshold, file=r.stdin, flush=True)
                said = []
                for line in r.stdout:
                    if line.startswith("done "):
                        _, width, seconds = line.split()
                        left, right = (np.fromfile(folder / side).reshape(-1, int(width)) for side in ("left", "right"))
                        return Factors(left=left, right=right), float(seconds)
                    said.append(line.strip())
                raise OSError(f"softImpute failed in R: {' '.join(said)}")

            try:
                yield advance
            finally:
                r.kill()


@dataclass(frozen=True, kw_only=True)
class SoftImpute(Peer):
    """Fitted to what the `offsets` baseline leaves over, with a repeated cell's values averaged."""

    rank: Count = 50
    regularization: NonNegative | None = None
    epochs: Count | None = 100
    budget: Count = 6

    def unavailable(self) -> str | None:
        if not (rscript := _rscript()):
            return "softImpute needs R: put Rscript on PATH or name it in MCBENCH_RSCRIPT (see docs/peers.md)"
        return None if _version(rscript) else "R has no package softImpute (see docs/peers.md)"

    def build(self) -> str:
        return f"softImpute {_version(str(_rscript()))}"

    def warm_up(self) -> None:
        """Every fit starts an R of its own."""

    def variants(self, train: Observations) -> list[Settings]:
        return [{"regularization": 14.0 * spread_of(train.values), "epochs": 100}]

    def solve(self, train: Triples, settings: Settings) -> Entries:
        if min(train.shape) < 2:
            raise InputError("softImpute needs at least two rows and two columns")
        return fit_residuals(train, partial(self._solve, settings=settings))

    def _solve(self, train: Triples, settings: Settings) -> Entries:
        cells, which = np.unique(np.ravel_multi_index((train.rows, train.cols), train.shape), return_inverse=True)
        rows, cols = np.unravel_index(cells, train.shape)
        means = np.bincount(which, train.values) / np.bincount(which)
        with session(
            replace(train, rows=rows, cols=cols, values=means),
            rank=self.rank,
            regularization=settings["regularization"],
            threads=1,  # its sparse products are serial, and BLAS's idle threads spin
            seed=self.seed,
        ) as advance:
            factors, _ = advance(int(settings["epochs"]), 1e-5)
        return factors

"""LIBMF (Chin, Yuan, Yang, Zhuang, Juan and Lin): parallel stochastic gradient descent, through its C interface.

The shared library comes from the PyPI package `libmf`. That package's Python wrapper is not used: it rounds positions
to float32 and never frees a copy of the data.
"""

import ctypes
from ctypes import POINTER, c_bool, c_float, c_int, c_longlong, c_void_p
from dataclasses import dataclass
from functools import cache, partial
from importlib.metadata import distribution
from pathlib import Path

import numpy as np

from ...methods import Observations
from ...methods.support.checks import Count, NonNegative, Positive
from ...methods.support.threads import default_threads
from .base import Entries, Peer, Settings, fit_residuals, spread_of
from .factors import Factors, Triples

_SQUARED, _LOGISTIC = 0, 5
_NODE = np.dtype([("row", np.int32), ("col", np.int32), ("value", np.float32)])


class _Problem(ctypes.Structure):
    _fields_ = (("rows", c_int), ("cols", c_int), ("size", c_longlong), ("nodes", c_void_p))


class _Options(ctypes.Structure):
    _fields_ = (
        *((name, c_int) for name in ("loss", "rank", "threads", "bins", "epochs")),
        *((name, c_float) for name in ("left_l1", "left_l2", "right_l1", "right_l2", "step")),
        *((name, c_bool) for name in ("nonnegative", "quiet", "copy")),
    )


class _Model(ctypes.Structure):
    _fields_ = (
        *((name, c_int) for name in ("loss", "rows", "cols", "rank")),
        ("mean", c_float),
        *((name, POINTER(c_float)) for name in ("left", "right")),
    )


def _path() -> Path:
    return Path(next(file.locate() for file in distribution("libmf").files or () if file.suffix == ".so"))


@cache
def _library() -> ctypes.CDLL:
    library = ctypes.CDLL(str(_path()))
    library.mf_train.argtypes = (POINTER(_Problem), _Options)
    library.mf_train.restype = POINTER(_Model)
    return library


@cache
def is_native() -> bool:
    """Whether its symbols show both AVX (an argument of eight floats) and OpenMP."""
    binary = _path().read_bytes()
    return b"Dv8_f" in binary and b"GOMP_parallel" in binary


def factorize(
    train: Triples, *, logistic: bool, rank: int, regularization: float, step: float, epochs: int, threads: int | None
) -> Factors:
    """LIBMF fits no offsets, and leaves NaN in the factors of an empty row."""
    nodes = np.empty(len(train.values), _NODE)
    nodes["row"], nodes["col"] = train.rows, train.cols
    nodes["value"] = np.where(train.values > 0, 1, -1) if logistic else train.values
    threads = threads or default_threads()
    options = _Options(
        loss=_LOGISTIC if logistic else _SQUARED,
        rank=rank,
        threads=threads,
        bins=max(20, 2 * threads + 1),
        epochs=epochs,
        left_l2=regularization,
        right_l2=regularization,
        step=step,
        quiet=True,
        copy=False,
    )
    model = _library().mf_train(_Problem(*train.shape, len(nodes), nodes.ctypes.data), options)
    left = np.ctypeslib.as_array(model.contents.left, (train.shape[0], rank)).copy()
    right = np.ctypeslib.as_array(model.contents.right, (train.shape[1], rank)).copy()
    _library().mf_destroy_model(ctypes.byref(model))
    return Factors(left=left, right=right)


@dataclass(frozen=True, kw_only=True)
class LibMF(Peer):
    """Squared loss. LIBMF fits no offsets, so with `residuals` it is given what the `offsets` baseline leaves over.

    LIBMF takes no seed, and on several threads its results vary a little from run to run.
    """

    rank: Count = 64
    regularization: NonNegative | None = None
    epochs: Count | None = None
    step: Positive | None = 0.1
    residuals: bool | None = None
    budget: Count = 32

    module = package = "libmf"

    def build(self) -> str:
        return f"{super().build()}, " + ("native build with AVX and OpenMP" if is_native() else "slower plain build")

    def warm_up(self) -> None:
        _library()

    def variants(self, train: Observations) -> list[Settings]:
        ridge = 0.07 * spread_of(train.values)
        # Residuals overfit within a few epochs. From a longer run, the search would settle on too strong a ridge.
        return [
            {"residuals": residuals, "regularization": ridge, "epochs": epochs, "step": 0.1}
            for residuals, epochs in ((False, 40), (True, 10))
        ]

    def solve(self, train: Triples, settings: Settings) -> Entries:
        solve = partial(self._solve, settings=settings)
        return fit_residuals(train, solve) if settings.get("residuals") else solve(train)

    def _solve(self, train: Triples, settings: Settings) -> Entries:
        factors = factorize(
            train,
            logistic=self.binary,
            rank=self.rank,
            regularization=settings["regularization"],
            step=settings["step"],
            epochs=int(settings["epochs"]),
            threads=self.threads,
        )
        # As LIBMF itself does, answer for a row or column without data with the mean value or label.
        mean = float(2 * np.mean(train.values > 0) - 1 if self.binary else train.values.mean())
        return lambda rows, cols: np.where((rows < 0) | (cols < 0), mean, factors(rows, cols))


@dataclass(frozen=True, kw_only=True)
class OneBitLibMF(LibMF):
    """Logistic loss. Labels have no residuals, and LIBMF takes no offsets to add to its margins."""

    residuals: bool | None = False
    budget: Count = 16

    binary = True

    def variants(self, train: Observations) -> list[Settings]:
        return [{"residuals": False, "regularization": 0.05, "epochs": 40, "step": 0.1}]

"""The norm of a given dense matrix."""

import math
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..objective.problem import ConvergenceWarning
from ..support.checks import Count, ProperShare, checked
from ..support.errors import InputError
from .norm_method import NormMethod


@dataclass(frozen=True, kw_only=True)
class NormBounds:
    """An interval that holds a matrix's norm."""

    lower: float
    upper: float


def matrix_norm(matrix: Any, method: NormMethod, tol: float = 1e-4, max_steps: int = 20_000) -> NormBounds:
    """Bounds, a share `tol` apart, on the norm that `method` penalises. Marginals are uniform unless it has its own.

    Any admissible weights give a lower bound, the weighted nuclear norm, and its SVD gives factors whose size is an
    upper bound. Each step moves weight to the rows whose factors are longest, which closes the two in.
    """
    tol, max_steps = checked("tol", tol, ProperShare), checked("max_steps", max_steps, Count)
    matrix = np.asarray(matrix, float)
    if matrix.ndim != 2 or not matrix.size or not np.isfinite(matrix).all():
        raise InputError("the matrix must be two-dimensional, complete and finite")
    if unset := [name for name in method.ladders if getattr(method, name) is None]:
        raise InputError(f"the norm is not fixed until these are set: {', '.join(unset)}")
    scale = float(np.abs(matrix).max())
    if scale == 0:
        return NormBounds(lower=0.0, upper=0.0)
    used = np.flatnonzero(matrix.any(axis=1)), np.flatnonzero(matrix.any(axis=0))
    sets = [s.restricted(kept) for s, kept in zip(method.weight_sets(*map(np.ones, matrix.shape)), used, strict=True)]
    matrix = matrix[np.ix_(*used)] / scale

    weights, lower, upper = [s.centre for s in sets], 0.0, math.inf
    for _ in range(max_steps):
        # A little of the centre keeps every weight positive, and so the factors finite.
        rows, cols = (w + tol / 8 * (s.centre - w) for s, w in zip(sets, weights, strict=True))
        left, values, right = np.linalg.svd(np.sqrt(np.outer(rows, cols)) * matrix, full_matrices=False)
        lengths = left**2 @ values / rows, values @ right**2 / cols
        lower = max(lower, float(values.sum()))
        upper = min(upper, math.sqrt(sets[0].support(lengths[0]) * sets[1].support(lengths[1])))
        if upper <= lower * (1 + tol):
            break
        weights = [s.tilted(w, q) for s, w, q in zip(sets, weights, lengths, strict=True)]
    else:
        message = f"after {max_steps} steps the bounds are a share {upper / lower - 1:.2g} apart, at tol={tol:g}"
        warnings.warn(message, ConvergenceWarning, stacklevel=2)
    return NormBounds(lower=lower * scale, upper=max(lower, upper) * scale)

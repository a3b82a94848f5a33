"""Vector exp, log and erfcx, accurate to the last few bits of float32 and of float64."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numpy.polynomial import Chebyshev, Polynomial

from .arrays import Array
from .jit import inlined
from .simd import Emitter, Vector, clip, primitive, same

_LN2 = math.log(2)


def _polynomial(coefficients: Callable[[int], Any], single: int, double: int) -> Callable[..., Any]:
    """Horner's rule, at the degree that the vector's precision needs."""

    @primitive(same)
    def polynomial(emit: Emitter, x: Any) -> Any:
        degree = single if emit.result.dtype.bitwidth == 32 else double
        *lower, value = (ir.Constant(x.type, [float(c)] * x.type.count) for c in coefficients(degree))
        for coefficient in reversed(lower):
            value = emit.call("fmuladd", value, x, coefficient)
        return value

    return polynomial


def _erfcx_coefficients(degree: int) -> Array:
    from scipy.special import erfcx as exact

    def smooth(u: Array) -> Array:
        z = 3 * (1 + u) / (1 - u)
        return np.asarray(exact(z) * (z + 3))

    return np.asarray(Chebyshev.interpolate(smooth, degree).convert(kind=Polynomial).coef)


_exp_series = _polynomial(lambda degree: [1 / math.factorial(k) for k in range(degree + 1)], 7, 12)
_atanh_series = _polynomial(lambda degree: [2 / (2 * k + 1) for k in range(degree + 1)], 6, 15)
_erfcx_series = _polynomial(_erfcx_coefficients, 11, 24)


def _layout(emit: Emitter) -> tuple[Any, Any, Any]:
    """The integer vector type of the same size, and the mantissa's length and the exponent's bias as such vectors."""
    info, lanes = np.finfo(str(emit.result.dtype)), emit.result.lanes
    integers = ir.VectorType(ir.IntType(info.bits), lanes)
    return integers, ir.Constant(integers, [int(info.nmant)] * lanes), ir.Constant(integers, [info.maxexp - 1] * lanes)


@primitive(same)
def _nearest(emit: Emitter, x: Any) -> Any:
    return emit.call("rint", x)


@primitive(same)
def _two_to(emit: Emitter, whole: Any) -> Any:
    (integers, mantissa, bias), builder = _layout(emit), emit.builder
    return builder.bitcast(builder.shl(builder.add(builder.fptosi(whole, integers), bias), mantissa), whole.type)


@primitive(same)
def _exponent(emit: Emitter, positive: Any) -> Any:
    (integers, mantissa, bias), builder = _layout(emit), emit.builder
    return builder.sitofp(builder.sub(builder.lshr(builder.bitcast(positive, integers), mantissa), bias), positive.type)


@inlined
def exp_minus(x: Vector) -> Vector:
    """exp(-x) for x >= 0. It levels off at exp(-50), which keeps later products clear of slow subnormal numbers."""
    x = clip(x, 0.0, 50.0)
    whole = _nearest(x * (-1 / _LN2))
    return _exp_series(whole * -_LN2 - x) * _two_to(whole)


@inlined
def log1p(x: Vector) -> Vector:
    """log(1 + x) for x from -1/2 to 1."""
    ratio = x / (x + 2.0)
    return ratio * _atanh_series(ratio * ratio)


@inlined
def log(x: Vector) -> Vector:
    exponent = _exponent(x)
    return exponent * _LN2 + log1p(x * _two_to(0.0 - exponent) - 1.0)


@inlined
def erfcx(z: Vector) -> Vector:
    """exp(z^2) erfc(z) for z >= 0."""
    inverse = 1.0 / (z + 3.0)
    return _erfcx_series((z - 3.0) * inverse) * inverse

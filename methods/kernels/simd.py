"""Explicit vectors and raw pointers for Numba. LLVM lowers the vectors to whatever the CPU has.

Arithmetic and `<` work on vectors, with a scalar on either side broadcast. Nothing here checks bounds.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from .arrays import LANES

type Vector = Any
type Pointer = Any

_I32 = ir.IntType(32)


class VectorType(types.Type):
    def __init__(self, dtype: Any, lanes: int = LANES) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"vector({dtype}, {lanes})")


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: VectorType) -> None:
        element = ir.IntType(1) if kind.dtype == types.boolean else manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, kind.lanes))  # type: ignore[no-untyped-call]


class Emitter:
    """What the body of a primitive writes LLVM with. `kinds` are the Numba types of its arguments."""

    def __init__(self, context: Any, builder: Any, signature: Any) -> None:
        self.context, self.builder, self.kinds, self.result = context, builder, signature.args, signature.return_type

    def splat(self, value: Any, source: Any, kind: VectorType) -> Any:
        if isinstance(source, VectorType):
            return value
        blank = ir.Constant(self.context.get_value_type(kind), None)
        scalar = self.context.cast(self.builder, value, source, kind.dtype)
        return self.pick(self.builder.insert_element(blank, scalar, _I32(0)), blank, [0] * kind.lanes)

    def vectors(self, *args: Any) -> list[Any]:
        kind = _vector_among(self.kinds)
        return [self.splat(value, source, kind) for value, source in zip(args, self.kinds, strict=True)]

    def pick(self, left: Any, right: Any, lanes: Sequence[int]) -> Any:
        return self.builder.shuffle_vector(left, right, ir.Constant(ir.VectorType(_I32, len(lanes)), list(lanes)))

    def address(self, base: Any, index: Any) -> Any:
        """Of element `index` of the first argument, a pointer or a contiguous array of any shape."""
        if isinstance(self.kinds[0], types.Array):
            base = self.context.make_array(self.kinds[0])(self.context, self.builder, base).data
        return self.builder.gep(base, [self.context.cast(self.builder, index, self.kinds[1], types.intp)])

    def call(self, name: str, *args: Any) -> Any:
        kind = args[0].type
        name = f"llvm.{name}.v{kind.count}{kind.element.intrinsic_name}"
        function = cgutils.get_or_insert_function(self.builder.module, ir.FunctionType(kind, [kind] * len(args)), name)
        return self.builder.call(function, args)

    def halve(self, left: Any, right: Any, group: int) -> Any:
        """Over the lanes of `left` then `right`, add the second half of each run of `group` lanes to its first half."""
        size = left.type.count * (1 if right is None else 2)
        low = [lane for lane in range(size) if lane % group < group // 2]
        other = left if right is None else right
        return self.builder.fadd(self.pick(left, other, low), self.pick(left, other, [i + group // 2 for i in low]))


def primitive(result: Callable[..., Any]) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Make an intrinsic of `body(emitter, *values)`. `result` maps the arguments' types to the result's."""

    def define(body: Callable[..., Any]) -> Callable[..., Any]:
        def typer(_: Any, *kinds: Any) -> Any:
            def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
                emitter = Emitter(context, builder, signature.return_type(*kinds))
                value = body(emitter, *cgutils.unpack_tuple(builder, args[0]))
                return context.get_dummy_value() if value is None else value

            return result(*kinds)(types.StarArgTuple.from_types(kinds)), generate

        typer.__name__, typer.__doc__ = body.__name__, body.__doc__
        defined: Callable[..., Any] = intrinsic(typer)
        return defined

    return define


def _vector_among(kinds: Sequence[Any]) -> Any:
    return next((kind for kind in kinds if isinstance(kind, VectorType) and kind.dtype != types.boolean), None)


def same(*kinds: Any) -> Any:
    return _vector_among(kinds)


def nothing(*_: Any) -> Any:
    return types.void


def _define_operator(function: Any, instruction: str | None) -> None:
    @type_callable(function)
    def _(context: Any) -> Any:
        def typer(left: Any, right: Any) -> Any:
            kind = _vector_among((left, right))
            return kind if kind is None or instruction else VectorType(types.boolean, kind.lanes)

        return typer

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        operands = Emitter(context, builder, signature).vectors(*args)
        if instruction is None:
            return builder.fcmp_ordered("<", *operands)
        return getattr(builder, instruction)(*operands, flags=["contract"])

    for operands in ((VectorType, VectorType), (VectorType, types.Number), (types.Number, VectorType)):
        lower_builtin(function, *operands)(generate)


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define_operator(getattr(operator, _name), _instruction)
    _define_operator(getattr(operator, f"i{_name}"), _instruction)
_define_operator(operator.lt, None)


@primitive(lambda base, index: types.CPointer(base.dtype))
def at(emit: Emitter, base: Any, index: Any) -> Any:
    """A pointer to a flat position of an array, or further along another pointer."""
    return emit.address(base, index)


@primitive(lambda base, index, like=None: like or VectorType(base.dtype))
def load(emit: Emitter, base: Any, index: Any, like: Any = None) -> Any:
    """The vector at a flat position: `LANES` long, or as long as `like`."""
    kind = emit.context.get_value_type(emit.result)
    return emit.builder.load(emit.builder.bitcast(emit.address(base, index), kind.as_pointer()), align=4)


@primitive(nothing)
def store(emit: Emitter, base: Any, index: Any, vector: Any) -> None:
    emit.builder.store(vector, emit.builder.bitcast(emit.address(base, index), vector.type.as_pointer()), align=4)


def _zeros(lanes: int) -> Callable[..., Any]:
    @primitive(lambda like: VectorType(like.dtype, lanes))
    def zeros(emit: Emitter, like: Any) -> Any:
        """A vector of zeros with the element type of an array, pointer or vector."""
        return ir.Constant(emit.context.get_value_type(emit.result), None)

    return zeros


zeros, zeros_2, zeros_4 = _zeros(LANES), _zeros(2 * LANES), _zeros(4 * LANES)

SCRATCH = 512


@primitive(lambda like: types.CPointer(like.dtype))
def scratch(emit: Emitter, like: Any) -> Any:
    """`SCRATCH` uninitialised elements on the stack."""
    space = cgutils.alloca_once(emit.builder, emit.context.get_value_type(emit.result.dtype), SCRATCH)
    space.align = 64
    return space


@primitive(same)
def lane_numbers(emit: Emitter, like: Any) -> Any:
    return ir.Constant(like.type, [float(lane) for lane in range(like.type.count)])


@primitive(same)
def where(emit: Emitter, mask: Any, yes: Any, no: Any) -> Any:
    return emit.builder.select(*emit.vectors(mask, yes, no))


@primitive(same)
def magnitude(emit: Emitter, vector: Any) -> Any:
    return emit.call("fabs", vector)


@primitive(same)
def clip(emit: Emitter, vector: Any, low: Any, high: Any) -> Any:
    vector, low, high = emit.vectors(vector, low, high)
    vector = emit.builder.select(emit.builder.fcmp_ordered("<", vector, low), low, vector)
    return emit.builder.select(emit.builder.fcmp_ordered("<", high, vector), high, vector)


@primitive(lambda vector: vector.dtype)
def total(emit: Emitter, vector: Any) -> Any:
    """The sum of the lanes."""
    while vector.type.count > 1:
        vector = emit.halve(vector, None, vector.type.count)
    return emit.builder.extract_element(vector, _I32(0))


@primitive(lambda a, b, c, d: VectorType(a.dtype, 4))
def totals(emit: Emitter, a: Any, b: Any, c: Any, d: Any) -> Any:
    """The sums of four vectors as one short vector, in a third of the shuffles that four `total`s take."""
    quarters = emit.halve(emit.halve(a, b, LANES), emit.halve(c, d, LANES), LANES // 2)
    return emit.halve(emit.halve(quarters, None, LANES // 4), None, LANES // 8)


@primitive(same)
def root(emit: Emitter, vector: Any) -> Any:
    return emit.call("sqrt", vector)

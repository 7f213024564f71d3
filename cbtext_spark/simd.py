"""A numba type for a SIMD vector of sixteen float32 values.

LLVM's auto-vectorizer leaves loops as short as a topic count mostly scalar. These intrinsics use
vector types explicitly, and LLVM lowers them to AVX-512, AVX2 or NEON.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from cbtext_spark.jit import WIDTH

_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_INT = ir.IntType(32)


class _VectorType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="cbtext_vector")


_VECTOR_TYPE = _VectorType()


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _get_vector_pointer(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), _VECTOR.as_pointer())


def _shuffle_vector(builder: Any, vector: Any, positions: list[int]) -> Any:
    mask = ir.Constant(ir.VectorType(_INT, len(positions)), positions)
    return builder.shuffle_vector(vector, vector, mask)


@intrinsic
def load_vector(_typing: Any, array: Any, start: Any) -> Any:
    """Load a vector from the contiguous `array` at the flat index `start`, unchecked."""

    def generate_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_get_vector_pointer(context, builder, signature, args), align=4)

    return _VECTOR_TYPE(array, types.intp), generate_code


@intrinsic
def store_vector(_typing: Any, array: Any, start: Any, _vector: Any) -> Any:
    def generate_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _get_vector_pointer(context, builder, signature, args), align=4)
        return context.get_dummy_value()

    return types.void(array, types.intp, _VECTOR_TYPE), generate_code


@intrinsic
def broadcast_scalar(_typing: Any, _value: Any) -> Any:
    def generate_code(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        first = builder.insert_element(ir.Constant(_VECTOR, None), args[0], _INT(0))
        return _shuffle_vector(builder, first, [0] * WIDTH)

    return _VECTOR_TYPE(types.float32), generate_code


@intrinsic
def multiply_add(_typing: Any, _a: Any, _b: Any, _c: Any) -> Any:
    """Return a * b + c for each element."""

    def generate_code(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        function_type = ir.FunctionType(_VECTOR, [_VECTOR] * 3)
        name = f"llvm.fmuladd.v{WIDTH}f32"
        return builder.call(
            cgutils.get_or_insert_function(builder.module, function_type, name), args
        )

    return _VECTOR_TYPE(_VECTOR_TYPE, _VECTOR_TYPE, _VECTOR_TYPE), generate_code


@intrinsic
def sum_vector(_typing: Any, _vector: Any) -> Any:
    def generate_code(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        vector = args[0]
        half = WIDTH // 2
        while half:
            low = _shuffle_vector(builder, vector, list(range(half)))
            high = _shuffle_vector(builder, vector, list(range(half, 2 * half)))
            vector = builder.fadd(low, high)
            half = half // 2
        return builder.extract_element(vector, _INT(0))

    return types.float32(_VECTOR_TYPE), generate_code


@intrinsic
def clip_vector(_typing: Any, _vector: Any, _low: Any, _high: Any) -> Any:
    def generate_code(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        vector, low, high = args
        vector = builder.select(builder.fcmp_ordered(">", vector, low), vector, low)
        return builder.select(builder.fcmp_ordered("<", vector, high), vector, high)

    return _VECTOR_TYPE(_VECTOR_TYPE, _VECTOR_TYPE, _VECTOR_TYPE), generate_code


def _define_operator(function: Any, instruction: str) -> None:
    """Make the operator `function` apply LLVM's `instruction` to two vectors."""

    @intrinsic
    def apply_instruction(_typing: Any, _a: Any, _b: Any) -> Any:
        def generate_code(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
            return getattr(builder, instruction)(*args)

        return _VECTOR_TYPE(_VECTOR_TYPE, _VECTOR_TYPE), generate_code

    @overload(function)
    def select_implementation(a, b):  # type: ignore[no-untyped-def]  # numba compares signatures
        return (lambda a, b: apply_instruction(a, b)) if a == b == _VECTOR_TYPE else None


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")

"""The compiled loop of the built-in model: one direction of a GRU, over many sentences at a time."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cbtext_spark.jit import WIDTH, compile_cached
from cbtext_spark.simd import broadcast_scalar, clip_vector, load_vector, multiply_add, store_vector

type Floats = NDArray[np.float32]
type Vector = Any
type Gates = tuple[Vector, Vector, Vector]  # reset, update and new, for `WIDTH` units

_BLOCK_SENTENCES = 24  # a multiple of the six rows that are multiplied together
_inline = partial(compile_cached, inline="always")


@_inline
def _broadcast_constant(value: float) -> Vector:
    return broadcast_scalar(np.float32(value))


@_inline
def _compute_tanh(value: Vector) -> Vector:
    """Return tanh within 0.0002, by a continued fraction."""
    x = clip_vector(value, _broadcast_constant(-4.97), _broadcast_constant(4.97))
    square = x * x
    numerator = multiply_add(square + _broadcast_constant(378), square, _broadcast_constant(17325))
    denominator = multiply_add(
        multiply_add(square, _broadcast_constant(28), _broadcast_constant(3150)),
        square,
        _broadcast_constant(62370),
    )
    numerator = multiply_add(numerator, square, _broadcast_constant(135135))
    return x * numerator / multiply_add(denominator, square, _broadcast_constant(135135))


@_inline
def _compute_sigmoid(value: Vector) -> Vector:
    return multiply_add(
        _compute_tanh(value * _broadcast_constant(0.5)),
        _broadcast_constant(0.5),
        _broadcast_constant(0.5),
    )


@_inline
def _load_gates(array: Floats, start: int, size: int) -> Gates:
    return (
        load_vector(array, start),
        load_vector(array, start + size),
        load_vector(array, start + 2 * size),
    )


@compile_cached
def _multiply_states(
    states: Floats, row_count: int, weights: Floats, biases: Floats, products: Floats
) -> None:
    """Set `products` to `states` @ `weights` + `biases`. At this size, BLAS is slower."""
    size, width = weights.shape
    for row in range(0, row_count, 6):  # the sums of six rows fill the CPU's registers
        rows = states[row : row + 6]
        for column in range(0, width, WIDTH):
            a = b = c = d = e = f = load_vector(biases, column)
            for n in range(size):
                factors = load_vector(weights, width * n + column)
                a = multiply_add(factors, broadcast_scalar(rows[0, n]), a)
                b = multiply_add(factors, broadcast_scalar(rows[1, n]), b)
                c = multiply_add(factors, broadcast_scalar(rows[2, n]), c)
                d = multiply_add(factors, broadcast_scalar(rows[3, n]), d)
                e = multiply_add(factors, broadcast_scalar(rows[4, n]), e)
                f = multiply_add(factors, broadcast_scalar(rows[5, n]), f)
            for offset, sums in enumerate((a, b, c, d, e, f)):
                store_vector(products, width * (row + offset) + column, sums)


@partial(compile_cached, nogil=True)
def pool_states(
    tokens: NDArray[np.int32],
    starts: NDArray[np.int64],
    lengths: NDArray[np.int64],
    step: int,
    inputs: Floats,
    weights: Floats,
    biases: Floats,
) -> Floats:
    """Return the mean and then the maximum of each sentence's states.

    Sentences come by descending length, and are read from `starts` in the direction `step`.
    `inputs` has each token's part of the reset, update and new gates; `weights` and `biases` give
    the state's part. The state's size is a multiple of `WIDTH`.
    """
    size = len(weights)
    features = np.zeros((len(starts), 2 * size), np.float32)
    features[:, size:] = -1
    products = np.empty((_BLOCK_SENTENCES, 3 * size), np.float32)
    for first in range(0, len(starts), _BLOCK_SENTENCES):
        active = min(_BLOCK_SENTENCES, len(starts) - first)
        states = np.zeros((_BLOCK_SENTENCES, size), np.float32)
        for position in range(lengths[first]):
            while lengths[first + active - 1] <= position:
                active -= 1
            _multiply_states(states, active, weights, biases, products)
            for row in range(active):
                token = tokens[starts[first + row] + step * position]
                for unit in range(0, size, WIDTH):
                    of_token = _load_gates(inputs, 3 * size * token + unit, size)
                    of_state = _load_gates(products, 3 * size * row + unit, size)
                    reset = _compute_sigmoid(of_token[0] + of_state[0])
                    update = _compute_sigmoid(of_token[1] + of_state[1])
                    new = _compute_tanh(multiply_add(reset, of_state[2], of_token[2]))
                    state = multiply_add(update, load_vector(states, size * row + unit) - new, new)
                    store_vector(states, size * row + unit, state)
                    total = 2 * size * (first + row) + unit
                    store_vector(features, total, load_vector(features, total) + state)
                    maximum = clip_vector(
                        state, load_vector(features, total + size), _broadcast_constant(1)
                    )
                    store_vector(features, total + size, maximum)
    for row in range(len(starts)):
        features[row, :size] /= max(lengths[row], 1)
    return features

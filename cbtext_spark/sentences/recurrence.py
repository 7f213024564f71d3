"""The compiled loop of the built-in model: one direction of a GRU, over many sentences at a time."""

import numpy as np
from numpy.typing import NDArray

from cbtext_spark.jit import compile_cached

type Floats = NDArray[np.float32]

_BLOCK_SENTENCES = 48  # whose states fit the CPU's first cache
_ONE = np.float32(1)
_HALF = np.float32(0.5)


def _approximate_tanh(value: np.float32) -> np.float32:
    """Return tanh within 0.0002, by a continued fraction. Unlike libm's, it can be vectorized."""
    x = min(max(value, np.float32(-4.97)), np.float32(4.97))
    square = x * x
    numerator = ((square + np.float32(378)) * square + np.float32(17325)) * square
    denominator = (
        (np.float32(28) * square + np.float32(3150)) * square + np.float32(62370)
    ) * square
    return x * (numerator + np.float32(135135)) / (denominator + np.float32(135135))


_tanh = compile_cached(_approximate_tanh, inline="always", fastmath=True, error_model="numpy")


def _pool_states(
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
    the state's part.
    """
    size = len(weights)
    features = np.zeros((len(starts), 2 * size), np.float32)
    features[:, size:] = -1
    gates = np.empty((_BLOCK_SENTENCES, 3 * size), np.float32)
    for first in range(0, len(starts), _BLOCK_SENTENCES):
        active = min(_BLOCK_SENTENCES, len(starts) - first)
        states = np.zeros((active, size), np.float32)
        for position in range(lengths[first]):
            while lengths[first + active - 1] <= position:
                active -= 1
            np.dot(states[:active], weights, gates[:active])
            for row in range(active):
                token = inputs[tokens[starts[first + row] + step * position]]
                gate = gates[row]
                for n in range(2 * size):
                    gate[n] = _HALF + _HALF * _tanh(_HALF * (gate[n] + biases[n] + token[n]))
                _update_state(
                    gate, token[2 * size :], biases[2 * size :], states[row], features[first + row]
                )
    for row in range(len(starts)):
        features[row, :size] /= max(lengths[row], 1)
    return features


def _apply_gates(
    gate: Floats, token: Floats, biases: Floats, state: Floats, pooled: Floats
) -> None:
    size = len(state)
    updates = gate[size : 2 * size]
    products = gate[2 * size :]
    maxima = pooled[size:]
    for n in range(size):
        new = _tanh(token[n] + gate[n] * (products[n] + biases[n]))
        state[n] = new + updates[n] * (state[n] - new)
    for n in range(size):
        pooled[n] += state[n]
        maxima[n] = max(maxima[n], state[n])


_update_state = compile_cached(_apply_gates, inline="always", fastmath=True, error_model="numpy")
pool_states = compile_cached(_pool_states, fastmath=True, error_model="numpy", nogil=True)

"""The encoder's forward pass on exported weights, compiled, for planning without TensorFlow."""

from typing import NamedTuple

import numpy as np

from enero.support.compiled import fast_kernel
from enero.support.stored import Arrays

# exp(±15) spans any useful ratio of prices, and stays far from float32's limits.
LOG_PRICE_LIMIT = 15.0


class EncoderWeights(NamedTuple):
    """Each matrix has its bias as one more row. Those of the rounds are [round, input, output]."""

    embed: np.ndarray
    own: np.ndarray
    head: np.ndarray
    tail: np.ndarray
    overall: np.ndarray

    @classmethod
    def of(cls, weights: Arrays, prefix: str = "") -> "EncoderWeights":
        rounds = sum(name.startswith(prefix + "round") for name in weights) // 8
        stacks = [
            np.stack([with_bias(weights, f"{prefix}round{i}_{part}") for i in range(rounds)])
            for part in ("own", "head", "tail", "all")
        ]
        return cls(with_bias(weights, prefix + "embed"), *stacks)


def with_bias(weights: Arrays, layer: str) -> np.ndarray:
    return np.vstack([weights[f"{layer}.kernel"], weights[f"{layer}.bias"]], dtype=np.float32)


@fast_kernel
def affine(inputs: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Plain loops: numba's matrix product needs SciPy, and these matrices are too small to gain."""
    size, width = inputs.shape[1], matrix.shape[1]
    if size != len(matrix) - 1:
        raise ValueError("The model's layers do not fit together.")
    outputs = np.empty((len(inputs), width), np.float32)
    for row in range(len(inputs)):
        for j in range(width):
            outputs[row, j] = matrix[size, j]
        for i in range(0, size - 3, 4):
            a, b, c, d = inputs[row, i], inputs[row, i + 1], inputs[row, i + 2], inputs[row, i + 3]
            for j in range(width):
                outputs[row, j] += (
                    a * matrix[i, j] + b * matrix[i + 1, j] + c * matrix[i + 2, j]
                ) + d * matrix[i + 3, j]
        for i in range(size - size % 4, size):
            a = inputs[row, i]
            for j in range(width):
                outputs[row, j] += a * matrix[i, j]
    return outputs


@fast_kernel
def encoder_states(
    weights: EncoderWeights, features: np.ndarray, tails: np.ndarray, heads: np.ndarray
) -> np.ndarray:
    """One sample's [link, width] states from its [link, feature] features."""
    zero = np.float32(0)
    state = affine(features, weights.embed)
    links, width = state.shape
    nodes = max(tails.max(), heads.max()) + 1
    leaving, entering = np.zeros(nodes, np.float32), np.zeros(nodes, np.float32)
    for link in range(links):
        leaving[tails[link]] += 1
        entering[heads[link]] += 1
        for j in range(width):
            state[link, j] = max(state[link, j], zero)
    for i in range(len(weights.own)):
        around, mean = np.zeros((nodes, 2 * width), np.float32), np.zeros((1, width), np.float32)
        for link in range(links):
            out_of, into = around[tails[link], :width], around[heads[link], width:]
            share_out, share_in = leaving[tails[link]], entering[heads[link]]
            for j in range(width):
                out_of[j] += state[link, j] / share_out
            for j in range(width):
                into[j] += state[link, j] / share_in
            for j in range(width):
                mean[0, j] += state[link, j] / np.float32(links)
        ahead, behind = affine(around, weights.head[i]), affine(around, weights.tail[i])
        own, whole = affine(state, weights.own[i]), affine(mean, weights.overall[i])
        for link in range(links):
            head, tail = heads[link], tails[link]
            for j in range(width):
                received = own[link, j] + ahead[head, j] + behind[tail, j] + whole[0, j]
                state[link, j] += max(received, zero)
    return state

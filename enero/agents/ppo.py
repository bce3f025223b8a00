"""PPO's mathematics."""

import numpy as np
import tensorflow as tf

# Finite, so that a masked action's probability of zero times its logarithm is zero.
MASKED = -1e30
DIAGNOSTICS = ("loss/actor", "loss/critic", "ppo/entropy", "ppo/kl", "ppo/clip_fraction")


def advantages(
    rewards: np.ndarray, values: np.ndarray, discount: float, gae_lambda: float
) -> np.ndarray:
    """Generalised advantage estimates for [step, episode]; both are zero past an episode's end."""
    following = np.vstack([values[1:], np.zeros_like(values[:1])])
    estimates = rewards + discount * following - values
    for step in reversed(range(len(estimates) - 1)):
        estimates[step] += discount * gae_lambda * estimates[step + 1]
    return estimates


def sample(logits: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """An action for each row, and the logarithm of its probability."""
    shifted = logits.astype(float) - logits.max(axis=1, keepdims=True)
    log_probabilities = shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
    actions = (log_probabilities + rng.gumbel(size=logits.shape)).argmax(axis=1)
    return actions, log_probabilities[np.arange(len(actions)), actions]


def losses(
    logits: tf.Tensor,
    values: tf.Tensor,
    actions: tf.Tensor,
    old_log_probabilities: tf.Tensor,
    advantages: tf.Tensor,
    returns: tf.Tensor,
    clip: float,
) -> tuple[tf.Tensor, ...]:
    """A minibatch's means, in the order of `DIAGNOSTICS`."""
    log_probabilities = tf.nn.log_softmax(logits)
    chosen = tf.reduce_sum(log_probabilities * tf.one_hot(actions, tf.shape(logits)[1]), axis=1)
    log_ratio = tf.minimum(chosen - old_log_probabilities, 10.0)
    ratio = tf.exp(log_ratio)
    clipped = tf.clip_by_value(ratio, 1 - clip, 1 + clip)
    actor = -tf.minimum(ratio * advantages, clipped * advantages)
    critic = tf.square(values - returns)
    entropy = -tf.reduce_sum(tf.exp(log_probabilities) * log_probabilities, axis=1)
    kl = ratio - 1 - log_ratio
    was_clipped = tf.cast(tf.abs(ratio - 1) > clip, tf.float32)
    return tuple(tf.reduce_mean(term) for term in (actor, critic, entropy, kl, was_clipped))


def explained_variance(values: np.ndarray, returns: np.ndarray) -> float:
    return float(1 - np.var(returns - values) / max(float(np.var(returns)), 1e-12))

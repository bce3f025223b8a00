import math

import numpy as np
import pytest

from enero.agents import ppo
from enero.agents.schedules import decayed
from enero.settings import Decay


def test_advantages_by_hand():
    # Errors: 1 + 0.5×2 − 1 = 1, 0 + 0.5×4 − 2 = 0, 8 − 4 = 4. Each passes back a quarter.
    rewards = np.array([[1.0, 3], [0, 0], [8, 0]])
    values = np.array([[1.0, 1], [2, 0], [4, 0]])
    assert ppo.advantages(rewards, values, 0.5, 0.5).tolist() == [[1.25, 2], [1, 0], [4, 0]]


def test_losses_by_hand():
    # Two legal actions of probability 0.5. The ratios are 2, 2 and 1.
    logits = np.array([[0, 0, ppo.MASKED]] * 3, np.float32)
    old, advantages, returns = np.float32([np.log([0.25, 0.25, 0.5]), [1, -1, 3], [1, 2, 2]])
    terms = ppo.losses(logits, np.zeros(3, np.float32), [0, 1, 0], old, advantages, returns, 0.2)
    expected = [-(1.2 - 2 + 3) / 3, 3, math.log(2), 2 * (1 - math.log(2)) / 3, 2 / 3]
    assert [float(term) for term in terms] == pytest.approx(expected, rel=1e-5)


def test_sampling_follows_the_probabilities_and_never_takes_a_masked_action():
    logits = np.tile(np.float32([0, ppo.MASKED, math.log(3)]), (4000, 1))
    actions, log_probabilities = ppo.sample(logits, np.random.default_rng(0))
    assert set(actions) == {0, 2}
    assert (actions == 2).mean() == pytest.approx(0.75, abs=0.03)
    assert np.exp(log_probabilities) == pytest.approx(np.where(actions, 0.75, 0.25))


def test_a_schedule_decays_in_steps_down_to_its_floor():
    decay = Decay(every=10, factor=0.5, floor=0.2)
    assert [decayed(2, decay, i) for i in (0, 9, 10, 20, 30, 900)] == [2, 2, 1, 0.5, 0.4, 0.4]

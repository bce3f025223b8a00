import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import enero
from tests.helpers import random_instance, square


@pytest.mark.filterwarnings("error")
def test_it_passes_gymnasiums_checker():
    topology, volumes = random_instance(0, 9)
    check_env(enero.EpisodeEnv(topology, [volumes, volumes.T]), skip_render_check=True)


def test_the_square_by_hand():
    env = enero.EpisodeEnv(*square())
    _, info = env.reset(seed=0)
    # First a to b: by c or d, its path would pass b or come back through a.
    assert (info["mlu"], env.action_masks().tolist()) == (1.2, [True, False, False, False, False])
    _, reward, ended, _, info = env.step(3)  # masked, so it stays direct
    assert (reward, ended, info["action_mask"].tolist()) == (0, False, [1, 0, 0, 1, 0])
    _, reward, ended, _, info = env.step(3)  # a to d by c
    assert (reward, ended, info["best_mlu"]) == (pytest.approx(6), True, 0.6)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)


def test_traffic_with_no_demand_is_refused():
    with pytest.raises(enero.InputError, match="no demand"):
        enero.EpisodeEnv(square()[0], np.zeros((4, 4)))

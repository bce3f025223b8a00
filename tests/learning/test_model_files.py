import numpy as np
import pytest

from enero import InputError
from enero.agents.catalogue import SHIPPED, load_model, new_learner, save_model
from enero.datasets.store import read_split
from enero.training.loop import Trainer
from tests.helpers import hand_made_model, tiny_settings


def test_one_trace_serves_every_size(tiny_data):
    learner = new_learner(tiny_settings(), read_split(tiny_data / "heldout"))
    for iteration in (0, learner.settings.agent.lookahead.ppo_from):
        learner.iterate(iteration, np.random.default_rng(0))
    assert learner.imitate.experimental_get_tracing_count() == 1
    assert learner.update.experimental_get_tracing_count() == 1
    assert learner.act.experimental_get_tracing_count() == 1


def test_an_unknown_agent_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean 'routers'"):
        new_learner(tiny_settings(agent__name="router"), [])


def test_training_cannot_start_from_weights_of_another_size(tiny_data):
    with pytest.raises(InputError, match=r"start_from.*do not fit"):
        Trainer(tiny_settings(train__start_from=str(SHIPPED)), tiny_data)


def test_a_newer_or_damaged_model_is_refused(tmp_path):
    path = tmp_path / "model.npz"
    save_model(path, hand_made_model(1), format=99)
    with pytest.raises(InputError, match=r"format 99.*Upgrade"):
        load_model(path)
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(InputError, match="damaged"):
        load_model(path)


def test_nothing_is_unpickled(tmp_path):
    np.savez(tmp_path / "model.npz", header=np.array([{"format": 1}], object))
    with pytest.raises(InputError, match="not an enero model"):
        load_model(tmp_path / "model.npz")

"""One set of properties, over every agent and switch."""

from pathlib import Path

import numpy as np
import pytest

import enero
from enero.agents.base import MEAN_REWARD, play_policy
from enero.agents.catalogue import AGENTS, load_model, new_learner, save_model
from enero.agents.episode.batch import Episodes
from enero.datasets.store import Network, read_split, write_split
from enero.model.topology import Topology
from enero.training.checkpoints import latest_checkpoint
from enero.training.loop import Trainer, train_until
from enero.training.warm_start import settings_to_continue
from tests.helpers import ignore, random_instance, square, tiny_settings, tunnels_of

VARIANTS = {name: {"agent.name": name} for name in AGENTS} | {
    "lookahead-imitation": {"agent.name": "lookahead", "agent.lookahead.ppo_from": None},
    "dqn-single": {"agent.name": "dqn", "agent.dqn.double": False},
    "dqn-macros": {"agent.name": "dqn", "agent.dqn.macros": True},
}
IN_CI = "lookahead", "price", "mlp", "dqn"  # one for each way to learn
CASES = [pytest.param(x, marks=() if x in IN_CI else pytest.mark.long) for x in VARIANTS]
# A replay this small wraps round within the first chunk.
SMALL = {"picker.frozen": True, "train.iterations": 4, "train.environments": 4}
SMALL |= {"agent.enero": {"quotas": {"one": 2, "two": 3, "square": 24}, "epochs": 2, "rounds": 2}}
SMALL |= {
    f"agent.{name}": {"replay": 60, "warm_up": 20, "learn_every": 4}
    for name in ("dqn", "routers", "adapt")
}


def settings_of(variant, **changes):
    return tiny_settings().changed(SMALL, "test").changed(VARIANTS[variant] | changes, "test")


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("small"), np.random.default_rng(0)
    for split in ("train", "validation"):
        networks = []
        for name, nodes in (("one", 9), ("two", 7)):
            topology, volumes = random_instance(nodes, nodes)
            series = volumes * rng.uniform(0.5, 1.5, (3, nodes, nodes))
            networks.append(Network(name, topology, "ecmp", series, np.full(3, 0.3)))
        write_split(folder / split, networks)
    return folder


@pytest.fixture(scope="module", params=CASES)
def trained(request, data, tmp_path_factory):
    """The settings and the last checkpoint of a run, and whether each action was legal."""
    settings, folder, legal = settings_of(request.param), tmp_path_factory.mktemp("run"), []
    step = Episodes.step

    def watched_step(episodes, actions):
        legal.extend(episodes.observe().candidates.legal[np.arange(len(actions)), actions])
        return step(episodes, actions)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Episodes, "step", watched_step)
        train_until(4, folder, settings, data, ignore)
    return settings, latest_checkpoint(folder), legal


def first_step(policy, network):
    return network.table, Episodes(network.table, network.volumes, policy.rules).observe()


@pytest.mark.parametrize("variant", CASES)
def test_it_learns_the_known_best_plan(variant):
    topology, volumes = square()
    network = Network("square", topology, "ecmp", volumes[None], np.array([0.6]))
    faster = {"train.environments": 16, "agent.enero.learning_rate": 0.003}
    learner, rng = new_learner(settings_of(variant, **faster), [network]), np.random.default_rng(0)
    rewards = []
    for iteration in range(40):
        metrics = learner.iterate(iteration, rng)
        rewards += [value for name, value in metrics.items() if name.endswith("episode_reward")]
    assert np.mean(rewards[-5:]) > rewards[0] + 1
    assert play_policy(learner.export(), network.table, network.volumes).plans() == [{(0, 3): (2,)}]


def test_chunked_training_equals_unchunked(trained, data, tmp_path):
    settings, whole, _ = trained
    for stop in (3, 4):
        train_until(stop, tmp_path, settings, data, ignore)
    chunked = latest_checkpoint(tmp_path)
    assert chunked.random_states == whole.random_states
    assert chunked.learners.keys() == whole.learners.keys()
    for name, array in whole.learners.items():
        assert np.array_equal(array, chunked.learners[name]), name
    assert chunked.winner()[1].digest == whole.winner()[1].digest
    assert whole.models["latest"].digest != whole.models["untrained"].digest


def test_a_masked_action_is_never_chosen(trained, data):
    _, checkpoint, legal = trained
    assert len(legal) > 200 and all(legal)
    policy = checkpoint.models["latest"].policy
    table, obs = first_step(policy, read_split(data / "train")[0])
    assert not obs.candidates.legal.all()
    assert (np.isfinite(policy.logits(table, obs)) == obs.candidates.legal).all()


def test_a_saved_model_gives_the_same_plan(trained, data):
    model, network = trained[1].models["latest"], read_split(data / "train")[0]
    save_model(Path("model.npz"), model)
    step = first_step(model.policy, network)
    assert (load_model(Path("model.npz")).policy.logits(*step) == model.policy.logits(*step)).all()
    planner = enero.Planner(network.topology, model="model.npz")
    plan = planner.optimize(network.volumes[0], method="policy", gap=0, intact_only=True)
    episode = play_policy(model.policy, network.table, network.volumes[:1])
    assert [tunnels_of(plan, network.topology)] == episode.plans()
    assert planner.optimize(network.volumes[0], intact_only=True).mlu_after <= plan.mlu_after


def test_learning_goes_on_from_a_model_file_whose_scores_equal_keras(trained, data):
    model, network = trained[1].models["latest"], read_split(data / "train")[0]
    save_model(Path("model.npz"), model)
    trainer = Trainer(settings_to_continue(tiny_settings(), Path("model.npz"), "one", 1), data)
    assert trainer.model.digest == model.digest
    table, obs = first_step(model.policy, network)
    logits, _ = trainer.agent.predict(trainer.agent.steps_of(table, obs))
    legal = obs.candidates.legal
    assert model.policy.logits(table, obs)[legal] == pytest.approx(logits[legal], 1e-3, 1e-5)


def test_renumbering_nodes_changes_no_score(trained, data):
    policy, network = trained[1].models["latest"].policy, read_split(data / "train")[0]
    topology, new = network.topology, np.random.default_rng(0).permutation(9)
    old, ends = np.argsort(new), (new[topology.tails], new[topology.heads])
    links = list(zip(*ends, topology.capacities, topology.weights, strict=True))[::-1]
    volumes = network.volumes[:, old][:, :, old]
    moved = Network("", Topology.from_links(topology.labels, links), "ecmp", volumes, None)
    original = np.sort(policy.logits(*first_step(policy, network)))
    if not policy.general:  # each router takes its own weights along
        assert not policy.fits(moved.table)
        weights = {name: policy.weights[name][old] for name in ("path", "context", "output")}
        weights |= {name: policy.weights[name][old][:, old] for name in ("destinations", "wiring")}
        policy = type(policy)(policy.agent, policy.rules, policy.weights | weights)
    assert np.isfinite(original).sum() > 6
    assert np.sort(policy.logits(*first_step(policy, moved))) == pytest.approx(original, 1e-3, 1e-5)


def test_what_is_each_agents_own(trained):
    settings, checkpoint, _ = trained
    agent, history, best = settings.agent, checkpoint.history, checkpoint.winner()[0]["policy"]
    if agent.name == "mlp":
        assert best == max((2, 4), key=lambda iteration: history[iteration][MEAN_REWARD])
    else:
        assert best == min((0, 2, 4), key=lambda iteration: history[iteration]["validation/gap"])
    if agent.name == "enero":
        assert history[1]["total/steps"] == 2 * 11 + 3 * 7  # quotas of 15% of 72 and of 42 pairs
    if agent.name == "routers":
        save_model(Path("model.npz"), checkpoint.models["latest"])
        with pytest.raises(enero.InputError, match="weights for another topology"):
            enero.optimize(*square(), method="policy", model="model.npz")
    chosen = sum(row.get("macros/chosen", 0) for row in history)
    ended = sum(
        row[key] for row in history for key in row if key.startswith(("macros/d", "macros/f"))
    )
    assert (0 < ended <= chosen) == (agent.name == "dqn" and agent.dqn.macros)

import numpy as np
import pytest

from enero import InputError
from enero.agents.catalogue import Model, load_model, new_learner, save_model
from enero.agents.protocol import play_policy
from enero.datasets.store import Network, read_split
from enero.episode.batch import Episodes
from enero.episode.features import link_features
from enero.network.paths import PathTable
from enero.network.topology import Topology
from tests.helpers import hand_made_model, random_instance, square, tiny_settings


@pytest.fixture(scope="module")
def learner(tiny_data):
    learner = new_learner(tiny_settings(agent__rounds=2, agent__width=10))
    learner.iterate(0, read_split(tiny_data / "train"), np.random.default_rng(0))
    return learner


def first_step(policy, topology, *matrices):
    table = PathTable.of(topology, "ecmp")
    return table, Episodes(table, np.stack(matrices), policy.rules).observe()


def test_the_exported_forward_pass_equals_keras(learner):
    topology, volumes = random_instance(0, 12)
    policy = learner.export()
    table, seen = first_step(policy, topology, volumes, volumes.T.copy())
    logits, _ = learner.act((link_features(seen), table.tails, table.heads, *seen.candidates))
    legal = seen.candidates.legal
    assert policy.logits(table, seen)[legal] == pytest.approx(logits.numpy()[legal], rel=1e-4)
    assert (policy.logits(table, seen)[~legal] == -np.inf).all()


def test_one_trace_serves_every_size(learner, tiny_data):
    learner.iterate(1, read_split(tiny_data / "heldout"), np.random.default_rng(0))
    assert learner.update.experimental_get_tracing_count() == 1
    assert learner.act.experimental_get_tracing_count() == 1


def test_renumbering_nodes_changes_no_score(learner):
    policy, (topology, volumes) = learner.export(), random_instance(3, 10)
    new = np.random.default_rng(0).permutation(10)
    links = zip(
        new[topology.tails], new[topology.heads], topology.capacities, topology.weights, strict=True
    )
    moved = np.zeros_like(volumes)
    moved[np.ix_(new, new)] = volumes
    cases = (topology, volumes), (Topology.from_links(topology.labels, links), moved)
    original, renumbered = (np.sort(policy.logits(*first_step(policy, *case))) for case in cases)
    assert np.isfinite(original).sum() > 2
    assert renumbered == pytest.approx(original, rel=1e-4)


def test_it_learns_the_known_best_plan():
    topology, volumes = square()
    network = Network("square", topology, "ecmp", volumes[None], np.array([0.6]))
    learner, rng = new_learner(tiny_settings(train__environments=32)), np.random.default_rng(0)
    rewards = [learner.iterate(i, [network], rng)["ppo/episode_reward"] for i in range(40)]
    assert np.mean(rewards[-5:]) > rewards[0] + 1
    assert play_policy(learner.export(), network.table, network.volumes).plans() == [{(0, 3): (2,)}]


def test_a_saved_policy_gives_the_same_scores(learner, tmp_path):
    policy = learner.export()
    save_model(tmp_path / "model.npz", Model(policy, hand_made_model(0).picker))
    step, loaded = first_step(policy, *random_instance(0, 12)), load_model(tmp_path / "model.npz")
    assert (loaded.policy.logits(*step) == policy.logits(*step)).all()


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

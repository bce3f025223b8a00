"""What users stored must open in every later release. Add samples; never edit or remake one."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import enero
from enero import export_plan
from enero.agents.catalogue import load_model, new_learner
from enero.agents.episode.batch import Episodes
from enero.agents.guide.learner import GuideLearner
from enero.agents.guide.lessons import View
from enero.agents.picker.learner import PickerLearner
from enero.datasets.intake import take_in
from enero.datasets.store import SPLITS, read_requests, read_split
from enero.datasets.validation import validate_data
from enero.pipeline.upgrading import upgrade
from enero.search.metrics.candidates import Candidates, estimate
from enero.search.metrics.guide import observe
from enero.search.metrics.limits import MetricLimits
from enero.search.metrics.parameters import DEFAULTS
from enero.search.metrics.prices import set_prices
from enero.search.metrics.state import MetricState
from enero.support.stored import read_arrays, write_arrays
from enero.training.checkpoints import latest_checkpoint
from enero.training.loop import train_until
from enero.training.results import read_record
from enero.training.runs import open_run
from enero.training.sweeps import read_trials
from tests.helpers import ROOT, ignore, run_enero, square, tiny_settings

SAMPLES = Path(__file__).parent / "samples" / "format-1"
AGENTS_SAMPLED = ("enero", "mlp", "dqn", "routers", "adapt", "lookahead")
FIRST_RUN = {"agent__name": "price", "agent__width": 2, "picker__width": 2}


def sampled_settings(agent):
    quick = {"replay": 8, "warm_up": 2, "learn_every": 2}
    changes = {"agent": {"name": agent, "width": 2, "dqn.macros": True, "mlp.width": 2}}
    changes |= {"agent.enero": {"width": 3, "quotas": {"square": 2}}, "picker.frozen": True}
    changes |= {f"agent.{name}": quick for name in ("dqn", "routers", "adapt")}
    return tiny_settings().changed(changes, "test")


def logits_of(policy):
    """Of every legal action, in an episode that always stays direct."""
    (network,) = read_split(SAMPLES / "dataset")
    episodes = Episodes(network.table, network.volumes, policy.rules._replace(critical_share=1))
    logits = []
    while len(episodes.running):
        seen = episodes.observe()
        logits += policy.logits(network.table, seen)[seen.candidates.legal].tolist()
        episodes.step(np.zeros(1, int))
    return logits


def guide_scores_of(guide):
    """Of the square's candidates, so that a change to what a feature means shows too."""
    topology, volumes = square()
    state = MetricState.of(topology, MetricLimits.of(topology, True), volumes[:, :, None])
    state.scalars["level"], candidates = 0.7, Candidates.of(state)
    set_prices(state, candidates.prices)
    estimate(state, candidates, DEFAULTS)
    view = View(*observe(state, candidates), topology.tails, topology.heads)
    return view.scores(guide.layers).tolist()


def test_a_plan():
    plan = enero.optimize(*square(), from_plan=SAMPLES / "plan.json", max_changes=0)
    assert plan.mlu_after == 0.6


def test_a_plan_and_an_inventory_with_metric_changes():
    plan, inventory = (SAMPLES.with_name("format-2") / x for x in ("plan.json", "inventory.yaml"))
    kept = enero.optimize(*square(), from_plan=plan, max_tunnels=0)
    assert (kept.mlu_after, len(kept.metric_changes)) == (0.6, 2)
    run_enero("export", plan, "--to", "frr", "--inventory", inventory, "-o", "config")
    assert "isis metric level-2 4" in Path("config/metrics/01-a-link0.conf").read_text()


def test_a_dataset():
    (network,) = read_split(SAMPLES / "dataset")
    assert network.topology.labels == tuple("abcd")
    assert (network.table.mlu(network.volumes[0]), network.bounds[0]) == (1.2, 0.6)


def test_a_dataset_that_names_the_users_files():
    for split in SPLITS:
        sample = "own-dataset" if split == "train" else "dataset"
        shutil.copytree(SAMPLES / sample, Path("data") / split)
    with pytest.raises(enero.InputError, match=r"(?s)traffic.csv, line 16: .*mine/links.csv: "):
        validate_data(Path("data"), ["mine"], Path("docs"))


def test_a_model_and_its_record():
    plan = enero.optimize(*square(), method="policy", max_tunnels=1, model=SAMPLES / "models")
    assert plan.mlu_after == 0.6
    assert len(read_record(SAMPLES / "models").history) == 3


def test_a_run_and_its_checkpoint():
    checkpoints = shutil.copytree(SAMPLES / "checkpoints", Path("checkpoints"))
    for split in ("train", "validation"):
        shutil.copytree(SAMPLES / "dataset", Path("data") / split)
    settings = tiny_settings(**FIRST_RUN)
    assert "no checkpoint" not in open_run(checkpoints, settings, Path("data"))[1]
    checkpoint = latest_checkpoint(checkpoints / "run")
    assert checkpoint.iteration == 2
    for learner in (new_learner(settings, []), PickerLearner(settings)):
        learner.restore(checkpoint.learners)
        for name, array in learner.export().weights.items():
            assert np.array_equal(array, checkpoint.models["latest"].weights[name])


def test_a_run_from_before_the_guide_goes_on_and_gains_one(tiny_data):
    folder = shutil.copytree(SAMPLES / "checkpoints/run", Path("run"))
    train_until(4, folder, tiny_settings(**FIRST_RUN), tiny_data, ignore)
    iterations, model = latest_checkpoint(folder).winner()
    assert (iterations["guide"], bool(model.guide)) == (4, True)


def test_a_model_and_a_checkpoint_with_a_guide():
    folder = shutil.copytree(SAMPLES.with_name("with-guide"), Path("sample"))
    learner = GuideLearner(tiny_settings(train__guide__width=2, train__guide__hidden=3))
    learner.restore(latest_checkpoint(folder).learners)
    stored = json.loads((folder / "scores.json").read_text())
    for guide in (learner.export(), load_model(folder).guide):
        assert guide_scores_of(guide) == pytest.approx(stored, 1e-4, 1e-6)


def test_a_guide_with_fewer_features_can_be_trained_on(tiny_data):
    start = SAMPLES.with_name("with-guide")
    settings = tiny_settings(train__guide__width=2, train__guide__hidden=3)
    (learner := GuideLearner(settings)).start_from(load_model(start).guide)
    stored = json.loads((start / "scores.json").read_text())
    assert guide_scores_of(learner.export()) == pytest.approx(stored, 1e-4, 1e-6)


def test_a_model_with_a_record_and_a_dataset_with_requests():
    folder = SAMPLES.with_name("with-requests")
    guide, stored = load_model(folder).guide, json.loads((folder / "scores.json").read_text())
    assert guide_scores_of(guide) == pytest.approx(stored, 1e-4, 1e-6)
    assert guide.unproven(["under 50 nodes, series", "won"]) == ["under 50 nodes, series"]
    (network,) = read_requests(folder)
    assert network.topology.ports[0].members == (0.5, 0.5)
    assert [(x.max_tunnels, x.failure_target, x.deployed) for x in network.cases] == [
        (None, None, {}),
        (3, 0.9, {(0, 3): (2,)}),
    ]


@pytest.mark.parametrize("agent", AGENTS_SAMPLED)
def test_each_agents_model_and_checkpoint(agent):
    (sample,) = SAMPLES.parent.glob(f"**/agents/{agent}")
    folder = shutil.copytree(sample, Path(agent))
    logits = pytest.approx(json.loads((folder / "logits.json").read_text()), 1e-4, 1e-6)
    assert logits_of(load_model(folder).policy) == logits
    learner = new_learner(sampled_settings(agent), read_split(SAMPLES / "dataset"))
    learner.restore(latest_checkpoint(folder).learners)
    assert logits_of(learner.export()) == logits


def test_an_imported_model():
    folder = SAMPLES.with_name("later") / "imported"
    logits = json.loads((folder / "logits.json").read_text())
    assert logits_of(load_model(folder).policy) == pytest.approx(logits, 1e-4, 1e-6)


@pytest.mark.parametrize(
    ("sample", "read"),
    [
        ("models/policy.npz", load_model),
        ("checkpoints/run/iteration-0000002.npz", latest_checkpoint),
    ],
)
def test_a_newer_format_is_refused_and_left_alone(sample, read):
    kind, copy = "model" if read is load_model else "checkpoint", Path(Path(sample).name)
    header, arrays = read_arrays(SAMPLES / sample, kind, 1)
    write_arrays(copy, header | {"format": 3}, arrays)
    with pytest.raises(enero.InputError, match="Upgrade enero"):
        read(Path())
    assert copy.exists()


def test_a_sweep():
    trials = read_trials(SAMPLES.with_name("later"))
    assert [(each.number, each.state) for each in trials] == [(1, "finished"), (2, "running")]
    assert (trials[0].values, trials[0].gaps) == ({"agent.width": 16}, [0.08, 0.05])


def test_an_intake_ledger():
    Path("raw").mkdir()
    Path("raw/links.csv").write_text("source,destination,capacity\na,b,10\n")
    Path("raw/traffic.csv").write_text("source,destination,volume\na,b,5\n")
    settings = tiny_settings(drift__quiet_seconds=0)
    assert take_in(Path("raw"), SAMPLES / "intake.json", settings).networks == []


def test_an_inventory():
    tunnel = {"source": "London", "destination": "Paris", "via": ["Lyon"]}
    Path("plan.json").write_text(json.dumps({"format": 1, "tunnels": [tunnel]}))
    inventory = SAMPLES / "inventory.yaml"
    run_enero("export", "plan.json", "--to", "iosxr", "--inventory", inventory, "-o", "config")
    assert "mpls label 16013" in Path("config/London-1.cfg").read_text()
    # No steering is safe on every FRR and in every part in BGP, so those lines are asked for.
    with pytest.raises(enero.InputError, match=r"Add 'frr_version'.*'route_reflector: false'"):
        export_plan(Path("plan.json"), to="frr", inventory=inventory, output=Path("frr"))
    added = "frr_version: 10.2.1\nroute_reflector: false\nigp: isis\nigp_instance: CORE\n"
    Path("inventory.yaml").write_text(inventory.read_text() + added)
    export_plan(Path("plan.json"), to="frr", inventory=Path("inventory.yaml"), output=Path("frr"))
    assert "mpls label 16013" in Path("frr/London-1.conf").read_text()


def test_a_plan_with_a_split_and_an_inventory_with_an_adjacency_still_export():
    later = SAMPLES.parent / "later"
    export_plan(
        later / "wide-plan.json",
        to="junos",
        inventory=later / "inventory-3.yaml",
        output=Path("out"),
    )
    text = Path("out/a-1.set").read_text()
    # Both links lead into the destination, whose own SID must not follow them.
    assert re.findall(r"label (\d+)", text) == ["15001", "15000"] and text.count(" weight ") == 2


def test_a_plan_for_a_failure_target_and_an_inventory_with_ipv6_still_export():
    later = SAMPLES.parent / "later"
    export_plan(
        later / "failure-target-plan.json",
        to="junos",
        inventory=later / "inventory-3-ipv6.yaml",
        output=Path("out"),
    )
    text = Path("out/a-1.set").read_text()
    assert all(f"label {label}" in text for label in (16003, 16002, 16102))


def test_a_plan_with_its_request_and_someone_elses_tunnel():
    plan = enero.optimize(*square(), from_plan=SAMPLES.parent / "later/request-plan.json")
    request = {"liveness": True, "target_mlu": 0.5, "constraints": {"never_via": ["b"]}}
    assert plan.request == request
    assert [(x.name, x.foreign) for x in plan.tunnels] == [(None, False), ("gold", True)]


def test_a_workspaces_record_of_its_template_still_upgrades():
    Path(".dvc").mkdir()
    shutil.copy(SAMPLES.parent / "later/enero-template.json", ".dvc")
    shutil.copy(ROOT / "params.yaml", ".")
    Path("prefect.yaml").write_text("name: old\n")
    assert "prefect.yaml: updated" in upgrade(Path()).done

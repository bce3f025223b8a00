"""What users stored must open in every later release. Add samples; never edit or remake one."""

import json
import shutil
from pathlib import Path

import numpy as np

import enero
from enero.agents.catalogue import new_learner
from enero.agents.picker.learner import PickerLearner
from enero.datasets.store import read_split
from enero.training.checkpoints import latest_checkpoint
from enero.training.results import read_record
from enero.training.runs import open_run
from tests.helpers import run_enero, square, tiny_settings

SAMPLES = Path(__file__).parent / "samples" / "format-1"


def test_a_plan():
    plan = enero.optimize(*square(), from_plan=SAMPLES / "plan.json", max_changes=0)
    assert plan.mlu_after == 0.6


def test_a_dataset():
    (network,) = read_split(SAMPLES / "dataset")
    assert network.topology.labels == tuple("abcd")
    assert (network.table.mlu(network.volumes[0]), network.bounds[0]) == (1.2, 0.6)


def test_a_model_and_its_record():
    plan = enero.optimize(*square(), method="policy", max_tunnels=1, model=SAMPLES / "models")
    assert plan.mlu_after == 0.6
    assert len(read_record(SAMPLES / "models").history) == 3


def test_a_run_and_its_checkpoint():
    checkpoints = shutil.copytree(SAMPLES / "checkpoints", Path("checkpoints"))
    for split in ("train", "validation"):
        shutil.copytree(SAMPLES / "dataset", Path("data") / split)
    settings = tiny_settings(agent__width=2, picker__width=2)
    assert "no checkpoint" not in open_run(checkpoints, settings, Path("data"))[1]
    checkpoint = latest_checkpoint(checkpoints / "run")
    assert checkpoint.iteration == 2
    for learner in (new_learner(settings, []), PickerLearner(settings)):
        learner.restore(checkpoint.learners)
        for name, array in learner.export().weights.items():
            assert np.array_equal(array, checkpoint.models["latest"].weights[name])


def test_an_inventory():
    tunnel = {"source": "London", "destination": "Paris", "via": ["Lyon"]}
    Path("plan.json").write_text(json.dumps({"format": 1, "tunnels": [tunnel]}))
    inventory = SAMPLES / "inventory.yaml"
    run_enero("export", "plan.json", "--to", "frr", "--inventory", inventory, "-o", "config")
    assert "mpls label 16013" in Path("config/London-1.conf").read_text()

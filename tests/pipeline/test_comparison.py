from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import trim_mean

from enero import InputError
from enero.agents.catalogue import Model, save_model
from enero.agents.zoo.price.policy import PricePolicy
from enero.datasets.store import read_split
from enero.evaluation import comparison
from enero.evaluation.comparison import Trial, bootstrap_interval, interquartile_mean, trials
from enero.pipeline.comparison import Result, TrackedComparison
from enero.settings import load_settings
from enero.training.results import POLICY, UNTRAINED
from enero.training.runs import open_run
from tests.helpers import ROOT, hand_made_model, tiny_settings
from tests.registries import BAD, FAIR, GOOD, RECORD


@pytest.mark.parametrize("count", [1, 3, 4, 10, 61])
def test_the_interquartile_mean_equals_scipys(count):
    values = np.random.default_rng(count).exponential(size=(2, count))
    assert interquartile_mean(values) == pytest.approx(trim_mean(values, 0.25, axis=1))


def test_the_interval_sees_differences_between_seeds_but_not_between_topologies():
    def scores(gap):
        rows = [(t, m, s, gap(t, s)) for t in (0, 1) for m in range(8) for s in range(3)]
        return pd.DataFrame(rows, columns=["topology", "matrix", "seed", "gap"])

    assert bootstrap_interval(scores(lambda topology, seed: topology), 0).tolist() == [0.5, 0.5]
    assert bootstrap_interval(scores(lambda topology, seed: seed), 0).tolist() == [0, 2]


def test_the_papers_file_is_the_published_recipe_with_a_trial_for_each_seed():
    settings = load_settings(ROOT / "examples/paper.yaml")
    assert settings.agent.enero == load_settings(ROOT / "params.yaml").agent.enero
    planned = trials(settings)
    assert len(planned) == 3 * len(settings.compare.entries)
    assert {trial.settings.train.cpu_seconds for trial in planned} == {settings.compare.cpu_seconds}
    assert [trial.settings.train.seed for trial in planned[:3]] == [1, 2, 3]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"agent.name": "dqm"}, "Did you mean 'dqn'"),
        ({"agent.dqn.macro": True}, "compare.entries.mine, agent.dqn: .*Did you mean 'macros'"),
        ({"agent.name.first": 1}, "name has no keys"),
        ({"data": {"seed": 2}}, "data.seed must be the same for all"),
    ],
)
def test_a_bad_entry_is_refused_before_anything_trains(changes, message):
    with pytest.raises(InputError, match=message):
        trials(tiny_settings(compare__entries={"mine": changes}))


def test_the_winner_is_chosen_on_the_same_validation_data(state, tiny_data):
    """The held-out table, and each run's own validation gap, both favour the worse models."""
    settings, results = tiny_settings(), []
    splits = {split: read_split(tiny_data / split) for split in ("heldout", "later")}
    lucky = hand_made_model(GOOD)
    for entry, seed, steepness in (("poor", 1, BAD), ("good", 1, FAIR), ("good", 2, GOOD)):
        trial, folder = Trial(entry, seed, settings), Path(f"{entry}{seed}")
        save_model(folder / POLICY, hand_made_model(steepness))
        save_model(folder / UNTRAINED, untrained := hand_made_model(0))
        gaps = {"validation/gap": 1 + steepness / 100, "validation/few_tunnels_gap": 0.1}
        best = {"policy": 0, "picker": 0}
        record = replace(RECORD, id=folder.name, history=[gaps], best_iterations=best)
        shown = lucky if entry == "poor" else hand_made_model(BAD)
        scores = comparison.score_trial(trial, shown, untrained, splits)
        results.append(Result(trial, folder, record, scores))
    scores, curves = (pd.concat(getattr(x, part) for x in results) for part in ("scores", "curve"))
    table = comparison.summarise(scores, curves, 0)
    assert table["entry"][0] == "poor"
    parent = TrackedComparison(state, settings, "comparison")
    assert "good, seed 2, is models:/enero/1: promoted" in parent.finish(table, results, tiny_data)


def test_a_model_that_came_trained_has_a_row_with_no_training_figures(tiny_data):
    splits = {split: read_split(tiny_data / split) for split in ("heldout", "later")}
    settings, good, bad = tiny_settings(), hand_made_model(GOOD), hand_made_model(BAD)
    scores = [
        comparison.score_trial(Trial("given", 0, settings), good, None, splits),
        comparison.score_trial(Trial("ours", 1, settings), bad, bad, splits),
    ]
    curve = {"entry": "ours", "seed": 1, "iteration": 7, "cpu_seconds": 3.0, "gap": 0.5}
    table = comparison.summarise(pd.concat(scores), pd.DataFrame([curve]), 0)
    given, ours = (line.split(" | ") for line in comparison.markdown(table).splitlines()[2:4])
    assert (given[0], given[4], given[6]) == ("| given", "", "")
    assert (ours[0], ours[4], ours[6]) == ("| ours", ours[2], "7")
    with pytest.raises(InputError, match=r"compare\.models: An entry or rule is 'price'"):
        trials(settings.changed({"compare.models": {"price": "model.npz"}}, "test"))


def test_a_model_for_one_topology_meets_no_rival_on_other_data(tiny_data):
    validation = read_split(tiny_data / "validation")

    def only_for(network, steepness):
        class Own(PricePolicy):
            general = False

            def fits(self, table):
                return table is network.table

        model = hand_made_model(steepness)
        return Model(Own("price", model.policy.rules, model.policy.weights), model.picker)

    def ranking(**models):
        scores = comparison.validation_scores({(k, 1): x for k, x in models.items()}, validation)
        return list(comparison.choose(scores)[0].index), set(scores["topology"])

    one, other = validation
    everywhere = {one.name, other.name}
    assert ranking(a=only_for(one, GOOD), b=hand_made_model(BAD)) == (["b"], everywhere)
    own = {"a": only_for(one, BAD), "b": only_for(other, GOOD), "c": only_for(one, GOOD)}
    assert ranking(**own) == (["c", "a"], {one.name})


def test_another_agents_settings_do_not_start_a_new_run(tiny_data, tmp_path):
    first, _ = open_run(tmp_path, tiny_settings(), tiny_data)
    assert open_run(tmp_path, tiny_settings(agent__dqn__macros=True), tiny_data)[0].id == first.id
    assert (
        "cpu_seconds changed"
        in open_run(tmp_path, tiny_settings(train__cpu_seconds=1), tiny_data)[1]
    )
    assert open_run(tmp_path, tiny_settings(), tiny_data)[0].id == first.id

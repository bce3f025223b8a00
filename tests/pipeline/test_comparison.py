import numpy as np
import pandas as pd
import pytest
from scipy.stats import trim_mean

from enero import InputError
from enero.evaluation.comparison import bootstrap_interval, interquartile_mean, trials
from enero.settings import load_settings
from enero.training.runs import open_run
from tests.helpers import ROOT, tiny_settings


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


def test_another_agents_settings_do_not_start_a_new_run(tiny_data, tmp_path):
    first, _ = open_run(tmp_path, tiny_settings(), tiny_data)
    assert open_run(tmp_path, tiny_settings(agent__dqn__macros=True), tiny_data)[0].id == first.id
    assert (
        "cpu_seconds changed"
        in open_run(tmp_path, tiny_settings(train__cpu_seconds=1), tiny_data)[1]
    )
    assert open_run(tmp_path, tiny_settings(), tiny_data)[0].id == first.id

import numpy as np
import pandas as pd
import pytest

from enero.evaluation.gate import bootstrap_means, judge_challenger, judge_first
from tests.helpers import tiny_settings

SETTINGS = tiny_settings().promote
# Instances differ far more than methods do, so only a paired test can tell the methods apart.
GAPS = np.random.default_rng(0).uniform(0.2, 0.6, (3, 20))
NOISE = np.tile([0.01, -0.01], (3, 10))


def scores(few=None, **gaps):
    """Gaps by method in the episode. With few tunnels they are the same, unless `few` is given."""
    rows = [
        (method, budget, f"net{topology}", matrix, gap)
        for budget, by_method in ((0, gaps), (5, gaps | (few or {})))
        for method, values in by_method.items()
        for (topology, matrix), gap in np.ndenumerate(values)
    ]
    return pd.DataFrame(rows, columns=["method", "max_tunnels", "topology", "matrix", "gap"])


@pytest.mark.parametrize(
    ("episode", "few", "passed"),
    [(-0.1, 0, True), (0, -0.1, True), (-0.1, 0.001, False), (0.001, -0.1, False)],
)
def test_a_gain_at_one_task_does_not_buy_a_loss_at_the_other(episode, few, passed):
    table = scores({"policy": GAPS + few}, policy=GAPS + episode, champion=GAPS)
    assert judge_challenger(table, SETTINGS).passed == passed


@pytest.mark.parametrize(("change", "passed"), [(NOISE, True), (NOISE + 0.01, False)])
def test_the_first_picker_may_tie_its_untrained_self_but_not_lose(change, passed):
    few = {"policy": GAPS + change, "untrained": GAPS}
    assert (
        judge_first(scores(few, policy=GAPS, igp=GAPS + 1, untrained=GAPS + 1), SETTINGS).passed
        == passed
    )


@pytest.mark.parametrize(
    ("change", "passed"),
    [(NOISE - 0.005, True), (NOISE - 0.0005, False), (0, False), (0.01, False)],
)
def test_a_challenger_must_be_better_beyond_noise(change, passed):
    assert judge_challenger(scores(policy=GAPS + change, champion=GAPS), SETTINGS).passed == passed


@pytest.mark.parametrize(("loss", "passed"), [(0.015, True), (0.025, False)])
def test_no_topology_may_get_much_worse(loss, passed):
    policy = GAPS + np.array([[-0.1], [loss], [-0.1]])
    verdict = judge_challenger(scores(policy=policy, champion=GAPS), SETTINGS)
    assert verdict.passed == passed
    assert ("net1" in verdict.reason) != passed


@pytest.mark.parametrize(
    ("igp", "untrained", "passed"), [(1, 1, True), (0, 1, False), (1, 0, False)]
)
def test_the_first_model_must_beat_igp_and_its_untrained_self(igp, untrained, passed):
    table = scores(policy=GAPS, igp=GAPS + igp, untrained=GAPS + untrained)
    assert judge_first(table, SETTINGS).passed == passed


def test_unpaired_scores_are_refused():
    with pytest.raises(ValueError, match="same instances"):
        judge_challenger(scores(policy=GAPS, champion=GAPS[:2]), SETTINGS)


def test_the_bootstrap_has_the_textbook_standard_error():
    differences = (
        scores(change=NOISE).query("max_tunnels == 0").set_index(["topology", "matrix"])["gap"]
    )
    assert bootstrap_means(differences, 10000, 0).std() == pytest.approx(0.01 / 60**0.5, rel=0.03)

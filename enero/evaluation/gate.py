"""The promotion rule. It sees only gaps of the policy alone, on held-out instances."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from enero.settings import PromoteSettings

_INSTANCE = ["topology", "matrix"]


class Verdict(NamedTuple):
    passed: bool
    reason: str


def judge_challenger(scores: pd.DataFrame, settings: PromoteSettings) -> Verdict:
    """`scores` holds the methods `policy` and `champion` on the same instances."""
    change = _differences(scores, "champion")
    verdict = _better(change, "the champion", settings)
    by_topology = change.groupby("topology").mean()
    if verdict.passed and by_topology.max() > settings.topology_margin:
        return Verdict(
            False,
            f"{verdict.reason} But on {by_topology.idxmax()} it is {_points(by_topology.max())} "
            f"points, past the margin of {_points(settings.topology_margin)}.",
        )
    return verdict


def judge_first(scores: pd.DataFrame, settings: PromoteSettings) -> Verdict:
    """With no champion, the policy must beat IGP routing and its own untrained weights."""
    rivals = {"igp": "IGP routing", "untrained": "the untrained network"}
    verdicts = [_better(_differences(scores, key), name, settings) for key, name in rivals.items()]
    return Verdict(all(v.passed for v in verdicts), " ".join(v.reason for v in verdicts))


def bootstrap_means(differences: pd.Series, resamples: int, seed: int) -> np.ndarray:
    """Means of resampled pairs. The topologies are fixed, so each resamples its own matrices."""
    rng, totals = np.random.default_rng(seed), np.zeros(resamples)
    for _, group in differences.groupby("topology"):
        totals += rng.choice(group.to_numpy(), (resamples, len(group))).sum(axis=1)
    return totals / len(differences)


def _differences(scores: pd.DataFrame, rival: str) -> pd.Series:
    gaps = scores.pivot(index=_INSTANCE, columns="method", values="gap")
    differences = gaps["policy"] - gaps[rival]
    if differences.isna().any():
        raise ValueError(f"The policy and {rival} were not scored on the same instances.")
    return differences


def _better(differences: pd.Series, rival: str, settings: PromoteSettings) -> Verdict:
    means = bootstrap_means(differences, settings.resamples, settings.seed)
    limit = float(np.quantile(means, settings.confidence))
    passed = limit < -1e-9
    return Verdict(
        passed,
        f"{'Better' if passed else 'Not shown better'} than {rival}: the gap differs by "
        f"{_points(differences.mean())} points over {len(differences)} instances "
        f"({settings.confidence * 100:g}% upper limit {_points(limit)}).",
    )


def _points(difference: float) -> str:
    return f"{100 * difference:+.2f}"

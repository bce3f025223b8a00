"""The promotion rule. It sees only gaps of the policy alone, on held-out instances."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from enero.evaluation.scores import budget_rows, episode_rows
from enero.settings import PromoteSettings

_INSTANCE = ["topology", "matrix"]
_TASKS = {"in the episode": episode_rows, "with few tunnels": budget_rows}
_ROUNDING = 1e-9


class Verdict(NamedTuple):
    passed: bool
    reason: str


def judge_challenger(scores: pd.DataFrame, settings: PromoteSettings) -> Verdict:
    """Better at one task beyond noise, no worse at the other, and no topology much worse at either.

    `scores` holds the methods `policy` and `champion` on the same instances.
    """
    better, objections, reasons = False, [], []
    for task, rows in _TASKS.items():
        change = _differences(rows(scores), "champion")
        verdict = _better(change, f"the champion {task}", settings)
        better |= verdict.passed
        reasons.append(verdict.reason)
        by_topology = change.groupby("topology").mean()
        if change.mean() > _ROUNDING:
            objections.append(f"It is worse on average {task}.")
        elif by_topology.max() > settings.topology_margin + _ROUNDING:
            objections.append(
                f"On {by_topology.idxmax()} it is {_points(by_topology.max())} points {task}, "
                f"past the margin of {_points(settings.topology_margin)}."
            )
    return Verdict(better and not objections, " ".join(reasons + objections))


def judge_first(scores: pd.DataFrame, settings: PromoteSettings) -> Verdict:
    """With no champion, the model must beat IGP routing and its own untrained weights.

    An untrained picker is close to the greedy rule already, so the picker need only not be
    clearly worse than it.
    """
    episode, few = episode_rows(scores), budget_rows(scores)
    verdicts = [
        _better(_differences(episode, "igp"), "IGP routing", settings),
        _better(_differences(episode, "untrained"), "the untrained network", settings),
        _better(_differences(few, "igp"), "IGP routing with few tunnels", settings),
    ]
    if _better(-_differences(few, "untrained"), "", settings).passed:
        verdicts.append(Verdict(False, "Clearly worse than the untrained picker."))
    return Verdict(all(v.passed for v in verdicts), " ".join(v.reason for v in verdicts))


def judge_episode(
    scores: pd.DataFrame, rivals: dict[str, str], settings: PromoteSettings
) -> Verdict:
    """Better in the episode than each rival, given as its method and what to call it."""
    rows = episode_rows(scores)
    verdicts = [_better(_differences(rows, key), name, settings) for key, name in rivals.items()]
    return Verdict(all(v.passed for v in verdicts), " ".join(v.reason for v in verdicts))


def bootstrap_means(differences: pd.Series, resamples: int, seed: int) -> np.ndarray:
    """Means of resampled pairs. The topologies are fixed, so each resamples its own matrices."""
    rng, totals = np.random.default_rng(seed), np.zeros(resamples)
    for _, group in differences.groupby("topology"):
        totals += rng.choice(group.to_numpy(), (resamples, len(group))).sum(axis=1)
    return totals / len(differences)


def _differences(scores: pd.DataFrame, rival: str) -> pd.Series:
    """By instance, as the mean over any budgets: results on one matrix are not independent."""
    gaps = scores.pivot(index=[*_INSTANCE, "max_tunnels"], columns="method", values="gap")
    differences = gaps["policy"] - gaps[rival]
    if differences.isna().any():
        raise ValueError(f"The policy and {rival} were not scored on the same instances.")
    return differences.groupby(_INSTANCE).mean()


def _better(differences: pd.Series, rival: str, settings: PromoteSettings) -> Verdict:
    means = bootstrap_means(differences, settings.resamples, settings.seed)
    limit = float(np.quantile(means, settings.confidence))
    passed = limit < -_ROUNDING
    return Verdict(
        passed,
        f"{'Better' if passed else 'Not shown better'} than {rival}: the gap differs by "
        f"{_points(differences.mean())} points over {len(differences)} instances "
        f"({settings.confidence * 100:g}% upper limit {_points(limit)}).",
    )


def _points(difference: float) -> str:
    return f"{100 * difference:+.2f}"

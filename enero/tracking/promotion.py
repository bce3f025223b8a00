"""Puts a registered challenger through the gate, and moves the aliases."""

from pathlib import Path

import pandas as pd
from mlflow.entities.model_registry import ModelVersion

from enero.agents.catalogue import Model
from enero.datasets.store import Network, read_split, split_hash
from enero.evaluation.gate import Verdict, judge_challenger, judge_episode, judge_first
from enero.evaluation.scores import all_methods, budget_rows, headline, model_methods, score
from enero.settings import PromoteSettings
from enero.tracking.registry import ROLLED_BACK, Registry


def submit(
    registry: Registry,
    version: ModelVersion,
    scores: pd.DataFrame | None,
    heldout: Path,
    settings: PromoteSettings,
) -> tuple[str, str]:
    """The decision and its reason. A model for one topology has no held-out `scores`."""
    if scores is None:
        reason = "Its weights belong to one topology, so it cannot be promoted for unseen networks."
        registry.record(version, "refused", reason, {})
        return "refused", reason
    facts = {
        "dataset.heldout": split_hash(heldout),
        "heldout_gap": str(headline(scores)["gap/policy"]),
    }
    return challenge(registry, version, scores, read_split(heldout), settings, facts)


def challenge(
    registry: Registry,
    challenger: ModelVersion,
    scores: pd.DataFrame,
    heldout: list[Network],
    settings: PromoteSettings,
    facts: dict[str, str],
) -> tuple[str, str]:
    """The decision and its reason. `scores` are the challenger's, on `heldout`.

    `facts` about the comparison are recorded beside the decision.
    """
    with registry.locked():
        champion = registry.champion()
        if settled := _settled(registry, challenger, champion):
            return settled
        if champion is None:
            verdict = judge_first(scores, settings)
        else:
            # The champion's stored figures may come from other data, so it is scored again.
            budgets = budget_rows(scores)["max_tunnels"].unique().tolist()
            today = score(heldout, model_methods("champion", registry.model(champion), budgets))
            verdict = judge_challenger(pd.concat([scores, today]), settings)
        against = f"Champion then: {f'version {champion.version}' if champion else 'none'}."
        return _decide(registry, challenger, verdict, against, facts), verdict.reason


def challenge_on_own_traffic(
    registry: Registry,
    challenger: ModelVersion,
    model: Model,
    general: Model,
    later: list[Network],
    settings: PromoteSettings,
    facts: dict[str, str],
) -> tuple[str, str, dict[str, float]]:
    """An adapted model must beat the general champion, and any champion of its own network.

    Returns the decision, its reason, and each method's mean gap in the episode.
    """
    methods = all_methods(model, general, [], settings.seed)
    methods["champion", 0] = methods.pop(("untrained", 0))
    with registry.locked():
        rivals, own = {"champion": "the general champion"}, registry.champion()
        if own is not None:
            methods |= model_methods("own_champion", registry.model(own), [])
            rivals["own_champion"] = "this network's champion"
        scores = score(later, methods)
        gaps = {str(name): float(rows["gap"].mean()) for name, rows in scores.groupby("method")}
        if settled := _settled(registry, challenger, own):
            return *settled, gaps
        verdict = judge_episode(scores, rivals, settings)
        return _decide(registry, challenger, verdict, "", facts), verdict.reason, gaps


def _settled(
    registry: Registry, challenger: ModelVersion, champion: ModelVersion | None
) -> tuple[str, str] | None:
    """The decision, where no comparison is needed."""
    if champion is not None and str(champion.version) == str(challenger.version):
        return "unchanged", "These weights are the champion already."
    if registry.version(challenger.version).tags.get("decision") == ROLLED_BACK:
        return ROLLED_BACK, "These weights were rolled back, so only a person can restore them."
    return None


def _decide(
    registry: Registry, version: ModelVersion, verdict: Verdict, remark: str, facts: dict[str, str]
) -> str:
    decision = "promoted" if verdict.passed else "rejected"
    registry.record(version, decision, f"{verdict.reason} {remark}".strip(), facts)
    if verdict.passed:
        registry.crown(version)
    return decision

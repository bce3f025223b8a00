"""Puts a registered challenger through the gate, and moves the aliases."""

import pandas as pd
from mlflow.entities.model_registry import ModelVersion

from enero.datasets.store import Network
from enero.evaluation.gate import judge_challenger, judge_first
from enero.evaluation.scores import budget_rows, model_methods, score
from enero.settings import PromoteSettings
from enero.tracking.registry import Registry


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
    champion = registry.champion()
    if champion is None:
        verdict = judge_first(scores, settings)
    elif str(champion.version) == str(challenger.version):
        return "unchanged", "These weights are the champion already."
    else:
        # The champion's stored figures may come from other data, so it is scored again.
        budgets = budget_rows(scores)["max_tunnels"].unique().tolist()
        today = score(heldout, model_methods("champion", registry.model(champion), budgets))
        verdict = judge_challenger(pd.concat([scores, today]), settings)
    decision = "promoted" if verdict.passed else "rejected"
    against = f"Champion then: {f'version {champion.version}' if champion else 'none'}."
    registry.record(challenger, decision, f"{verdict.reason} {against}", facts)
    if verdict.passed:
        registry.crown(challenger)
    return decision, verdict.reason

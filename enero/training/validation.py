"""A model's scores on unseen matrices of its training topologies."""

from collections.abc import Sequence

import numpy as np

from enero.agents.picker.policy import Picker
from enero.agents.protocol import Policy, play_policy
from enero.datasets.store import Network
from enero.moves.state import Demands, State
from enero.training.checkpoints import VALIDATION_GAPS


def validate_policy(policy: Policy, networks: Sequence[Network]) -> dict[str, float]:
    """Means over greedy episodes. The utilisations are those of each episode's best routing."""
    rows = []
    for network in networks:
        table, episodes = network.table, play_policy(policy, network.table, network.volumes)
        gaps = episodes.best_mlu / network.bounds - 1
        for matrix, tunnels in enumerate(episodes.plans()):
            use = table.loads(network.volumes[matrix], tunnels) / table.capacities
            reward = episodes.total_rewards[matrix]
            rows.append((gaps[matrix], reward, use.max(), use.min(), use.std()))
    names = "gap", "reward", "utilisation_max", "utilisation_min", "utilisation_std"
    columns = zip(names, zip(*rows, strict=True), strict=True)
    return {f"validation/{name}": float(np.mean(values)) for name, values in columns}


def validate_picker(
    picker: Picker, networks: Sequence[Network], budgets: list[int]
) -> dict[str, float]:
    gaps = []
    for network in networks:
        for volumes, bound in zip(network.volumes, network.bounds, strict=True):
            demands = Demands.of(network.table, volumes)
            for budget in budgets:
                mlu = picker.play(network.table, demands, State.of(demands), budget, bound, budget)
                gaps.append(mlu / bound - 1)
    return {VALIDATION_GAPS["picker"]: float(np.mean(gaps))}

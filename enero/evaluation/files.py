"""An evaluation as files: tables, pictures and DVC's metrics."""

from pathlib import Path
from typing import Any

import pandas as pd

from enero.agents.protocol import Policy
from enero.datasets.store import Network
from enero.evaluation.scores import by_topology, policy_method
from enero.formats.stored import write_bytes
from enero.report import plots

_TITLES = {"heldout": "Held-out topologies", "test": "Test topologies"}


def write_scores(folder: Path, split: str, scores: pd.DataFrame) -> None:
    means = by_topology(scores)
    write_bytes(folder / f"{split}.parquet", scores.to_parquet(index=False))
    write_bytes(folder / f"{split}.csv", means.round(6).to_csv(index=False).encode())
    plots.gap_by_topology(folder / f"{split}_gap.png", means, _TITLES[split])


def read_scores(folder: Path, split: str) -> pd.DataFrame:
    return pd.read_parquet(folder / f"{split}.parquet")


def write_learning(folder: Path, history: list[dict[str, float]]) -> None:
    validated = pd.DataFrame(history).filter(like="validation/").dropna().rename_axis("iteration")
    write_bytes(folder / "learning.csv", validated.to_csv().encode())
    plots.learning_curves(folder / "learning.png", history)


def write_utilisation(folder: Path, policy: Policy, networks: list[Network]) -> None:
    """Before and after, on each topology's first matrix."""
    cases = {}
    for network in networks:
        table, volumes = network.table, network.volumes[0]
        (tunnels,) = policy_method(policy)(table, network.volumes[:1])
        before, after = (table.loads(volumes, plan) / table.capacities for plan in (None, tunnels))
        cases[network.name] = before, after, network.bounds[0]
    plots.link_utilisation(folder / "utilisation.png", cases)


def topology_metrics(scores: pd.DataFrame) -> dict[str, Any]:
    """{topology: {"bound": ..., method: {"mlu": ..., "tunnels": ..., "seconds": ...}}}"""
    return {
        str(name): {
            "bound": round(rows["bound"].mean(), 6),
            **rows.set_index("method")[["mlu", "tunnels", "seconds"]].round(5).to_dict("index"),
        }
        for name, rows in by_topology(scores).groupby("topology", sort=False)
    }

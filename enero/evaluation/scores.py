"""The policy beside every method that does not learn, instance by instance."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from enero.agents.protocol import Policy, play_policy
from enero.datasets.store import Network
from enero.episode.rules import at_random, greedy_on_mlu, greedy_on_potential, play
from enero.network.paths import PathTable, Tunnels

# Plans for a stack of matrices on one topology.
Method = Callable[[PathTable, np.ndarray], list[Tunnels]]


def policy_method(policy: Policy) -> Method:
    return lambda table, volumes: play_policy(policy, table, volumes).plans()


def all_methods(policy: Policy, untrained: Policy, seed: int) -> dict[str, Method]:
    def by_rule(rule: Callable, table: PathTable, volumes: np.ndarray) -> list[Tunnels]:
        return play(table, volumes, policy.rules, rule).plans()

    def randomly(table: PathTable, volumes: np.ndarray) -> list[Tunnels]:
        return by_rule(at_random(np.random.default_rng(seed)), table, volumes)

    return {
        "igp": lambda _, volumes: [{} for _ in volumes],
        "random": randomly,
        "untrained": policy_method(untrained),
        "greedy_mlu": partial(by_rule, greedy_on_mlu),
        "greedy_potential": partial(by_rule, greedy_on_potential),
        "policy": policy_method(policy),
    }


def score(networks: list[Network], methods: dict[str, Method]) -> pd.DataFrame:
    """One row for each method and matrix. The MLU is computed afresh from the plan's tunnels."""
    rows = []
    for name, method in methods.items():
        method(networks[0].table, networks[0].volumes[:1])  # compiling is not planning time
        for network in networks:
            table, started = network.table, time.process_time()
            plans = method(table, network.volumes)
            seconds = (time.process_time() - started) / len(plans)
            for matrix, (tunnels, bound) in enumerate(zip(plans, network.bounds, strict=True)):
                mlu = table.mlu(network.volumes[matrix], tunnels)
                rows.append((name, network.name, matrix, mlu, bound, len(tunnels), seconds))
    columns = ["method", "topology", "matrix", "mlu", "bound", "tunnels", "seconds"]
    scores = pd.DataFrame(rows, columns=columns)
    return scores.assign(gap=scores["mlu"] / scores["bound"] - 1)


def by_topology(scores: pd.DataFrame) -> pd.DataFrame:
    means = scores.groupby(["topology", "method"], sort=False).mean(numeric_only=True)
    return means.drop(columns="matrix").reset_index()


def headline(scores: pd.DataFrame) -> dict[str, float]:
    """Each method's mean gap, and the share of IGP routing's gap that the policy closes."""
    gaps = scores.groupby("method", sort=False)["gap"].mean()
    closed = 1 - gaps["policy"] / gaps["igp"] if gaps["igp"] > 1e-6 else 1.0
    figures = {"closed": closed, **{f"gap/{method}": gap for method, gap in gaps.items()}}
    return {name: round(float(value), 6) for name, value in figures.items()}

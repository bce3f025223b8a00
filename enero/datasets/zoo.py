"""Topology Zoo networks from topohub, with modelled capacities and weights."""

from importlib.resources import files

import networkx as nx
import numpy as np
import topohub

from enero.network.errors import InputError, suggestion
from enero.network.topology import Topology
from enero.settings.data import CapacitySettings


def zoo_topology(name: str, model: CapacitySettings, rng: np.random.Generator) -> Topology:
    """Links are symmetric. A seeded draw picks one of the two usual ways to set weights."""
    known = [
        file.name.removesuffix(".json") for file in (files(topohub) / "data/topozoo").iterdir()
    ]
    if name not in known:
        raise InputError(
            f"params.yaml, data: topohub has no Topology Zoo network {name!r}."
            + (suggestion(name, known) or " Remove it.")
        )
    record = topohub.get(f"topozoo/{name}")
    position = {node["id"]: index for index, node in enumerate(record["nodes"])}
    edges = [(position[edge["source"]], position[edge["target"]]) for edge in record["edges"]]
    links = []
    by_capacity = rng.random() < model.inverse_weight_share
    for (one, other), speed in zip(edges, link_speeds(edges, model, rng), strict=True):
        weight = round(10 * model.speeds[-1] / speed) if by_capacity else 10
        links += [(one, other, speed, weight), (other, one, speed, weight)]
    labels = [node.get("name") or node["id"] for node in record["nodes"]]
    return Topology.from_links(labels, links, np.array([node["pos"] for node in record["nodes"]]))


def link_speeds(
    edges: list[tuple[int, int]], model: CapacitySettings, rng: np.random.Generator
) -> list[float]:
    """Central links tend to be faster, as operators build them.

    A bridge gets the top speed: nothing can be routed round it, so as the bottleneck it would
    leave nothing to plan.
    """
    graph: nx.Graph = nx.Graph(edges)
    centrality = {frozenset(edge): x for edge, x in nx.edge_betweenness_centrality(graph).items()}
    bridges = {frozenset(edge) for edge in nx.bridges(graph)}
    meshed = [frozenset(edge) for edge in edges if frozenset(edge) not in bridges]
    merits = rng.lognormal(0, model.noise, len(meshed)) * [centrality[edge] for edge in meshed]
    ranks = (merits.argsort(kind="stable").argsort() + 0.5) / max(len(meshed), 1)
    tiers = np.searchsorted(np.cumsum(model.shares) / sum(model.shares), ranks)
    speeds = {edge: model.speeds[tier] for edge, tier in zip(meshed, tiers, strict=True)}
    return [speeds.get(frozenset(edge), model.speeds[-1]) for edge in edges]

"""`enero inspect`."""

import json
from typing import Annotated, Any

from typer import Argument, Option, echo


def inspect(
    topology: Annotated[str, Argument(help="A REPETITA .graph file.")],
    traffic: Annotated[str | None, Argument(help="A REPETITA .demands file.")] = None,
    routing: Annotated[str, Option(help="ecmp or single.")] = "ecmp",
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
) -> None:
    """Show what was read, and every assumption made."""
    facts = _facts(topology, traffic, routing)
    if as_json:
        echo(json.dumps(facts, indent=2))
        return
    for warning in facts.pop("warnings"):
        echo(f"Note: {warning}")
    for name, value in facts.items():
        echo(f"{name.replace('_', ' '):13}{value:.7g}")


def _facts(topology: str, traffic: str | None, routing: str) -> dict[str, Any]:
    import networkx as nx

    from enero.formats.inputs import as_topology, as_traffic
    from enero.network.paths import PathTable

    network = as_topology(topology)
    graph: nx.Graph = nx.empty_graph(network.node_count)
    graph.add_edges_from(zip(network.tails.tolist(), network.heads.tolist(), strict=True))
    facts: dict[str, Any] = {
        "nodes": network.node_count,
        "links": network.link_count,
        "components": nx.number_connected_components(graph),
    }
    warnings = list(network.notes)
    if traffic is not None:
        demands, table = as_traffic(traffic, network), PathTable.of(network, routing)
        warnings += demands.notes
        if len(stranded := table.unroutable(demands.volumes)):
            source, destination = (network.labels[node] for node in stranded[0])
            warnings.append(
                f"Demands with no path, left out of the MLU: {len(stranded)}, "
                f"such as {source!r} to {destination!r}."
            )
        facts["demands"] = demands.demand_count
        facts["total_volume"] = float(demands.volumes.sum())
        facts["mlu"] = table.mlu(demands.volumes)
    return {**facts, "warnings": warnings}

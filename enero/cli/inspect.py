"""`enero inspect`."""

import json
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, echo

from enero.cli.options import TopologyArgument, with_reading
from enero.inputs.options import Reading
from enero.inputs.values.units import mixed_units_warning, unit_name

if TYPE_CHECKING:
    from enero.network.topology import Topology


@with_reading
def inspect(
    topology: TopologyArgument,
    traffic: Annotated[str | None, Argument(help="A file, a folder of them, or gravity.")] = None,
    routing: Annotated[str, Option(help="ecmp or single.")] = "ecmp",
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    *,
    reading: Reading,
) -> None:
    """Show what was read, and every assumption made."""
    network = _network(topology, reading, needs_capacities=traffic is not None)
    facts: dict[str, Any] = {
        "nodes": network.node_count,
        "links": network.link_count,
        "components": _components(network),
    }
    if network.unit:
        facts["unit"] = unit_name(network.unit)
    warnings = list(network.notes)
    if traffic is not None:
        facts |= _traffic_facts(traffic, network, routing, reading, warnings)
    if as_json:
        echo(json.dumps({**facts, "warnings": warnings}, indent=2))
        return
    for warning in warnings:
        echo(f"Note: {warning}")
    for name, value in facts.items():
        echo(f"{name.replace('_', ' '):13}{value if isinstance(value, str) else f'{value:.7g}'}")


def _network(source: str, reading: Reading, needs_capacities: bool) -> "Topology":
    from enero.inputs.build.capacities import MissingCapacityError
    from enero.inputs.sources import as_topology

    try:
        return as_topology(source, reading)
    except MissingCapacityError as error:
        if needs_capacities:
            raise
        # The counts do not depend on the capacities, so any stand-in will do.
        network = as_topology(source, replace(reading, default_capacity=1))
        notes = [note for note in network.notes if "--default-capacity" not in note]
        return replace(network, notes=(*notes, str(error)))


def _components(network: "Topology") -> int:
    import networkx as nx

    graph: nx.Graph = nx.empty_graph(network.node_count)
    graph.add_edges_from(zip(network.tails.tolist(), network.heads.tolist(), strict=True))
    return nx.number_connected_components(graph)


def _traffic_facts(
    source: str, network: "Topology", routing: str, reading: Reading, warnings: list[str]
) -> dict[str, Any]:
    """Of a series, they describe the matrix with the highest MLU."""
    from enero.inputs.sources import read_series
    from enero.network.rerouting import ShortestPaths
    from enero.network.traffic import routable_only

    series = read_series(source, network, reading)
    routable = routable_only(series, network, drop=True, place=source)
    flows = ShortestPaths.of(network, routing).flows(routable.volumes.transpose(1, 2, 0))
    mlus = [network.mlu(loads) for loads in flows.loads.T]
    worst = mlus.index(max(mlus))
    warnings += [*routable.notes, *mixed_units_warning(mlus[worst])]
    if routable is not series and not reading.drop_unroutable:
        warnings.append("Planning needs --drop-unroutable, or links for the demands with no path.")
    volumes = (routable if reading.drop_unroutable else series).volumes[worst]
    facts = {"matrices": len(mlus), "worst_matrix": series.times[worst]} if len(mlus) > 1 else {}
    totals = {"demands": int((volumes > 0).sum()), "total_volume": float(volumes.sum())}
    return {**facts, **totals, "mlu": mlus[worst]}

"""The planning call."""

import os
import time
from typing import Any

from enero.agents.protocol import play_policy
from enero.formats.inputs import as_topology, as_traffic, place_of
from enero.network.errors import InputError
from enero.network.paths import PathTable
from enero.network.plan import Plan, link_loads, named_tunnels
from enero.planning.models import find_policy
from enero.solvers.bound import lower_bound


def optimize(
    topology: Any,
    traffic: Any,
    *,
    routing: str = "ecmp",
    method: str = "policy",
    model: str | os.PathLike[str] | None = None,
) -> Plan:
    """Plan tunnels that lower the maximum link utilisation."""
    if method != "policy":
        raise InputError(f"There is no method {method!r}. Use policy.")
    policy, origin = find_policy(model)
    marks = [time.perf_counter()]
    network = as_topology(topology)
    demands = as_traffic(traffic, network)
    volumes = demands.volumes
    marks.append(time.perf_counter())
    table = PathTable.of(network, routing)
    for source, destination in table.unroutable(volumes)[:1]:
        raise InputError(
            f"{place_of(traffic, 'traffic')}: The demand from {network.labels[source]!r} to "
            f"{network.labels[destination]!r} has no path. Remove it, or add the missing links."
        )
    marks.append(time.perf_counter())
    (tunnels,) = play_policy(policy, table, volumes[None]).plans()
    marks += [time.perf_counter()] * 2
    bound = lower_bound(network, volumes)
    marks.append(time.perf_counter())
    before, after = table.loads(volumes), table.loads(volumes, tunnels)
    phases = ("read", "paths", "policy", "search", "bound")
    return Plan(
        routing,
        method,
        origin,
        network.mlu(before),
        network.mlu(after),
        min(bound.value, network.mlu(after)),
        named_tunnels(network, volumes, tunnels),
        link_loads(network, before, after),
        {phase: marks[i + 1] - marks[i] for i, phase in enumerate(phases)},
        network.notes + demands.notes,
    )

"""The lab's database and counters, read as a user's would be, must give what went into the lab."""

import csv
import io
import tempfile
from pathlib import Path

import numpy as np

from enero.export.lab_network import LabNetwork, Node
from enero.inputs.sources import as_link_loads, as_topology
from enero.lab.routers import Routers
from enero.model.topology import Topology
from enero.support.errors import InputError
from enero.support.text import some_of

DATABASE, COUNTERS = "database.txt", "counters.csv"
_COMMANDS = {
    "isis": ["isis database detail"],
    "ospf": ["ip ospf database router", "ip ospf database opaque-area"],
}


def shown_files(routers: Routers, loads: np.ndarray) -> dict[str, str]:
    network, node = routers.network, max(routers.network.nodes, key=lambda x: len(x.interfaces))
    commands = _COMMANDS[str(node.router.igp)]
    database = "".join(f"{node.hostname}# show {x}\n{routers.show(node, x)}" for x in commands)
    rows = csv.writer(counters := io.StringIO(), lineterminator="\n")
    rows.writerow(["router", "neighbour", "address", "out (bps)"])
    for wire in network.wires:
        for (near, own), (far, _) in (wire, wire[::-1]):
            address = own.addresses[near.families[0].version]
            rows.writerow([_name(near), _name(far), address, round(loads[own.link] * network.unit)])
    return {DATABASE: database, COUNTERS: counters.getvalue()}


def differences(files: dict[str, str], network: LabNetwork, loads: np.ndarray) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).write_text(text, "utf-8")
        try:
            read = as_topology(Path(folder, DATABASE))
            counted = as_link_loads(Path(folder, COUNTERS), read)
        except InputError as error:  # which must not cost the rounds' results
            return [str(error).removeprefix(f"{folder}/")]
    numbers = {_name(node): at for at, node in enumerate(network.nodes) if node.interfaces}
    if set(read.labels) != set(numbers):
        return [f"The database has the routers {some_of(sorted(read.labels))}."]
    locators = {
        _name(x): str(x.router.locator) for x in network.nodes if x.is_srv6 and x.interfaces
    }
    if {
        x: y.locator for x, y in zip(read.labels, read.routers, strict=True) if y.locator
    } != locators:
        return ["The locators differ."]
    found = np.full(read.link_count, np.nan)
    for group, load in zip(counted.groups, counted.loads[0], strict=True):
        found[list(group)] = load / len(group)
    order = np.array([numbers[label] for label in read.labels])
    given = _links(network.topology, np.arange(len(network.nodes)), loads, network.unit)
    back = _links(read, order, found, read.unit or 1)
    if given.shape != back.shape:
        return [f"The database has {len(back)} links, and the topology {len(given)}."]
    # A database gives a bandwidth to six digits.
    is_alike = np.isclose(given, back, rtol=[0, 0, 0, 1e-5, 1e-6], atol=[0, 0, 0, 0, 9]).all(axis=0)
    names = "sources", "destinations", "metrics", "capacities", "loads"
    return [f"The links' {x} differ." for x, y in zip(names, is_alike, strict=True) if not y]


def _links(topology: Topology, nodes: np.ndarray, loads: np.ndarray, unit: float) -> np.ndarray:
    """Sorted rows of ends, metric, capacity and load.

    Parallel links may come in any order, and without addresses they are read as one sum.
    """
    tails, heads = nodes[topology.tails], nodes[topology.heads]
    pairs = tails * (nodes.max() + 1) + heads
    summed = np.bincount(pairs, loads * unit)[pairs]
    rows = np.column_stack([tails, heads, topology.weights, topology.capacities * unit, summed])
    return np.array(sorted(rows.tolist()))


def _name(node: Node) -> str:
    """OSPF's database has no host names."""
    return node.hostname if node.router.igp == "isis" else str(node.router_id)

"""The tunnels that the routers have, and where they differ from the record."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from ipaddress import ip_address
from pathlib import Path
from typing import NamedTuple

import numpy as np

from enero.export.inventory import Inventory
from enero.export.known_values import link_keys
from enero.inputs.files.policies import Policy, read_policies
from enero.inputs.folders import files_in
from enero.model.naming import named_tunnels
from enero.model.notes import Notes
from enero.model.plan import Ends, Plan, Tunnel, routes_text
from enero.model.topology import Topology
from enero.model.tunnels import MOST_MIDPOINTS, Leg, Split, Tunnels, Via, joined, via_of
from enero.support.errors import InputError, errors_at
from enero.support.text import some_of

_SAME_SHARE = 0.002  # an export rounds weights to thousandths


class Running(NamedTuple):
    deployed: Plan  # the record, with the tunnels of each router that was read
    differences: list[str]
    routers: int  # that were read
    notes: Notes


class _Directory:
    """Finds routers and links by what a configuration calls them."""

    def __init__(self, topology: Topology, inventory: Inventory) -> None:
        self.topology, self._routers = topology, [inventory.routers[x] for x in topology.labels]
        self._nodes: dict[object, int] = {}  # by address, and by SID index
        self._links: dict[tuple[int, object], int] = {}  # by its tail, and a label or an address
        for node, router in enumerate(self._routers):
            known = topology.routers[node].addresses if topology.routers else ()
            for each in (router, router.in_family("6")):
                self._nodes |= dict.fromkeys((each.loopback, each.sid_index), node)
            self._nodes[router.locator and router.locator[0]] = node
            self._nodes |= {_address(x): node for x in known if _address(x) not in self._nodes}
        self._nodes.pop(None, None)
        keys, backs = link_keys(topology), {x: own for own in topology.circuits for x in own}
        for link, tail in enumerate(topology.tails.tolist()):
            router = self._routers[tail]
            names: list[object] = [
                x.adjacency_sids.get(keys[link]) for x in (router, router.in_family("6"))
            ]
            names += [topology.ports[link].adjacency_sid] if topology.ports else []
            names += [self._routers[topology.tails[x]].addresses.get(keys[x]) for x in backs[link]]
            self._links |= {(tail, name): link for name in names if name is not None}

    def node(self, name: str) -> int:
        return self._nodes[x] if (x := _address(name)) in self._nodes else self.topology.node(name)

    def head_end(self, names: list[str]) -> int | None:
        """A host's name may end in its domain, or in Junos's routing engine."""
        for name in names:
            for spelling in (
                name,
                name.partition(".")[0],
                name.removesuffix("-re0").removesuffix("-re1"),
            ):
                with suppress(InputError):
                    return self.node(spelling)
        return None

    def route(self, policy: Policy, source: int, destination: int) -> Via | Split:
        shares, total = defaultdict[Via, float](float), sum(x for _, x in policy.paths)
        for hops, weight in policy.paths:
            if not (hops and total):
                raise InputError("Its path is dynamic, or has no segments.")
            route, here = [], source
            for hop in (*(word for x in hops for word in self._words(x)), None):
                leg = Leg(here, destination) if hop is None else self._leg(here, hop)
                route += [leg] if leg.end != here else []
                here = leg.end
            stops = [source, *(leg.end for leg in route)]
            if len(set(stops)) < len(stops) or not 0 < len(route) <= MOST_MIDPOINTS + 1:
                raise InputError("It stops at a router twice, or has over six segments.")
            shares[via_of(route)] += weight / total
        return joined(shares)

    def _words(self, hop: str) -> list[str]:
        """Only spaces may part a table's stops, and a name may hold one."""
        with suppress(InputError):
            return [self.topology.labels[self.topology.node(hop)]]
        return hop.split()

    def _leg(self, here: int, hop: str) -> Leg:
        key = int(hop) if hop.isdecimal() and len(hop) < 9 else _address(hop)
        if (link := self._links.get((here, key))) is not None:
            return Leg(here, int(self.topology.heads[link]), link)
        if not isinstance(key, int) or hop in self.topology.labels:
            return Leg(here, self.node(hop))
        srgb = self._routers[here].srgb or range(0)
        if key in srgb and key - srgb.start in self._nodes:
            return Leg(here, self._nodes[key - srgb.start])
        raise InputError(f"The label {key} is no SID that {self.topology.labels[here]!r} knows.")


def _address(text: str) -> object:
    with suppress(ValueError):
        return ip_address(text.partition("/")[0])
    return None


def read_running(
    source: Path, record: Plan, topology: Topology, inventory: Inventory, encoding: str | None
) -> Running:
    """A table is of every router, and a configuration of its own."""
    directory, notes, strangers = _Directory(topology, inventory), Notes(), []
    seen, routes, names = set[int](), Tunnels(), dict[Ends, str | None]()
    for path in sorted(x for x in files_in(source) if x.is_file()) if source.is_dir() else [source]:
        called, policies = read_policies(path, encoding)
        if (head := called and directory.head_end(called)) is None and called:
            strangers.append(path.name)
            continue
        seen |= {head} if isinstance(head, int) else set(range(topology.node_count))
        for policy in policies:
            try:
                with errors_at(policy.place):
                    start = head if isinstance(head, int) else directory.node(policy.head_end)
                    pair = start, directory.node(policy.endpoint)
                    if routes.setdefault(pair, route := directory.route(policy, *pair)) != route:
                        raise InputError("Another policy takes its demand by another path.")
            except InputError as error:
                if not called:
                    raise
                notes.warn("policy-left-out", f"A policy is left out of the figures: {error}")
                continue
            names.setdefault((topology.labels[pair[0]], topology.labels[pair[1]]), policy.name)
    if not seen:
        raise InputError(f"{source}: It has no configuration of a router in the topology. Add one.")
    if strangers:
        notes.info(
            "other-routers", f"Configurations of no router in the topology: {some_of(strangers)}."
        )
    read = {topology.labels[node] for node in seen}
    if unread := sorted({x.source for x in record.tunnels} - read):
        notes.warn(
            "routers-unread", f"Head-ends with no configuration to compare: {some_of(unread)}."
        )
    nothing = np.zeros((topology.node_count,) * 2)
    found = named_tunnels(topology, nothing, {pair: x for pair, x in routes.items() if x})
    return _compared(
        record, [replace(x, name=names[x.ends], foreign=None) for x in found], read, notes
    )


def _compared(record: Plan, found: list[Tunnel], read: set[str], notes: Notes) -> Running:
    recorded, running = (defaultdict[Ends, list[Tunnel]](list) for _ in range(2))
    for demands, tunnels in ((recorded, record.tunnels), (running, found)):
        for tunnel in tunnels:
            demands[tunnel.ends].append(tunnel)
    kept, differences = list[Tunnel](), list[str]()
    for ends in sorted(recorded.keys() | running.keys()):
        said = list(_differences(recorded[ends], running[ends])) if ends[0] in read else []
        differences += [f"{' -> '.join(ends)} {x}" for x in said]
        kept += (
            replace(x, foreign=x.foreign or not x.name)
            for x in (running if said else recorded)[ends]
        )
    return Running(replace(record, tunnels=tuple(kept)), differences, len(read), notes)


def _differences(recorded: list[Tunnel], running: list[Tunnel]) -> Iterator[str]:
    old, new = ({x.via: x.share for x in own} for own in (recorded, running))
    name = running[0].name if running else None
    if not running:
        yield "is missing on its router"
    elif not recorded:
        yield f"by {routes_text(running)} is not in the record{f' ({name})' if name else ''}"
    elif old.keys() != new.keys() or any(abs(old[x] - new[x]) > _SAME_SHARE for x in old):
        yield f"goes by {routes_text(running)}, and in the record by {routes_text(recorded)}"
    elif name and running[0].foreign != recorded[0].foreign:
        yield f"is named {name}, and in the record {recorded[0].name or 'nothing'}"

"""`--capacities`: a list of links gives what a router's database lacks."""

from collections import defaultdict
from dataclasses import replace

from enero.inputs.build.directory import Directory
from enero.inputs.records import Edge, Network
from enero.network.equipment import Port
from enero.network.topology import Topology
from enero.support.errors import InputError


def completed_from(network: Network, listed: Topology, place: str) -> Network:
    """The database decides which links exist, and its own values come first."""
    directory = Directory.of_nodes(network.nodes)
    names = [directory.label(label) for label in listed.labels]
    theirs, ours = defaultdict(list), defaultdict(list)
    for link, (tail, head) in enumerate(zip(listed.tails, listed.heads, strict=True)):
        theirs[names[tail], names[head]].append(link)
    for at, edge in enumerate(network.edges):
        ours[edge.source, edge.target].append(at)
    if not ours.keys() & theirs.keys():
        raise InputError(
            f"{place}: None of its links is in {network.place}. Name the routers as that does, "
            f"such as {network.nodes[0].id!r}."
        )
    edges, filled, differing = list(network.edges), 0, 0
    for ends, own in ours.items():
        for at, link in _matched([edges[x] for x in own], listed, theirs.get(ends, []), place):
            stated = edges[own[at]].attributes["capacity"]
            edges[own[at]] = _completed(edges[own[at]], listed, link)
            filled += not stated
            given = listed.capacities[link] * (listed.unit or 0)
            differing += bool(stated and given and abs(float(stated.split()[0]) / given - 1) > 0.01)
    notes = [f"Links whose capacity was read from {place}: {filled}."]
    notes += [f"In {place}: {x}" for x in listed.notes if "--weights" not in x]
    if differing:
        notes.append(
            f"Links that keep the database's bandwidth, and have another there: {differing}."
        )
    if absent := [ends for ends in theirs if ends not in ours]:
        notes.append(
            f"Directions in {place} that the database lacks were left out: {len(absent)}, such as "
            f"{absent[0][0]!r} to {absent[0][1]!r}."
        )
    return replace(network, edges=edges, notes=[*network.notes, *notes])


def _matched(
    own: list[Edge], listed: Topology, links: list[int], place: str
) -> list[tuple[int, int]]:
    """Parallel links go by their addresses. Without those, a link's row must not matter."""
    addresses = {listed.ports[x].address.partition("/")[0]: x for x in links if listed.ports}
    pairs = [
        (at, addresses[edge.port.address])
        for at, edge in enumerate(own)
        if edge.port and edge.port.address and edge.port.address in addresses
    ]
    left = [at for at in range(len(own)) if at not in dict(pairs)]
    links = [link for link in links if link not in dict(pairs).values()]
    if len(left) == len(links) == 1 or not (left and links):
        return pairs + list(zip(left, links, strict=False))
    capacities = set(listed.capacities[links].tolist())
    if all(own[at].attributes["capacity"] for at in left):
        return pairs
    if len(left) != len(links) or (
        len(capacities) > 1 and len({own[at].attributes["weight"] for at in left}) > 1
    ):
        raise InputError(
            f"{place}: It has {len(links)} links from {own[0].source!r} to {own[0].target!r}, and "
            f"the database {len(left)}, and nothing tells which is which. Give each a row with its "
            "'local address', and put the members of a bundle in a column 'bundle'."
        )
    return pairs + list(zip(left, links, strict=True))


def _completed(edge: Edge, listed: Topology, link: int) -> Edge:
    values, own = dict(edge.attributes), edge.port or Port()
    capacity = float(listed.capacities[link])
    values["capacity"] = values["capacity"] or (
        f"{capacity * listed.unit!r} bps" if listed.unit else repr(capacity)
    )
    if values["delay (us)"] is None and listed.delays is not None:
        values["delay (us)"] = 1000 * float(listed.delays[link])
    port = listed.ports[link] if listed.ports else Port()
    risks = tuple(dict.fromkeys((*own.risks, *port.risks)))
    return edge._replace(attributes=values, port=own._replace(name=port.name, risks=risks))

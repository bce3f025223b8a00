"""What a topology, such as a router's database, can put in an inventory."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from enero.export import values
from enero.export.policies import link_key
from enero.model.equipment import Port, Router
from enero.model.plan import Plan
from enero.model.topology import Topology
from enero.support.errors import InputError, errors_at

_UNUSED = {"isis": ("ospf_area",), "ospf": ("isis_level", "metric_family", "wide_metrics")}
_TEXTS = {"loopback": values.address, "igp_instance": values.name, "ospf_area": values.area}


def fill_in(
    nodes: dict[str, dict[str, Any]], asked: list[str], plan: Plan, topology: Topology
) -> dict[str, Any]:
    """It fills the nodes in place, and returns those of the `asked` keys that need no asking."""
    if not (topology.routers or topology.ports):
        raise InputError(
            "--topology: It tells nothing of routers or interfaces. Give a router's database."
        )
    ports, routers = _ports(plan, topology), {}
    for label, node in nodes.items():
        with errors_at("--topology"):
            number = topology.node(label)
        router = routers[label] = topology.routers[number] if topology.routers else Router()
        if "loopback" in node:
            node |= {"loopback": router.loopback or None, "sid_index": router.sid_index}
        if "locator" in node:
            node |= {x: getattr(router, x) or None for x in ("loopback6", "locator") if x in node}
        for key in node.get("interfaces", ()):
            port = ports.get((label, key), Port())
            node["interfaces"][key] = port.name or None
        # A database's adjacency SIDs stay out: it does not say which would outlast a restart.
        links = [*node.get("interfaces", ()), *node.get("adjacency_sids", ())]
        own = {key: ports.get((label, key), Port()).address.partition("/")[0] for key in links}
        if addresses := {key: address for key, address in own.items() if "." in address}:
            node["addresses"] = addresses
    shared = {}
    for key in asked:
        given = {label: _settings(router).get(key) for label, router in routers.items()}
        if len(distinct := set(given.values()) - {None, ""}) == 1:
            shared[key] = distinct.pop()
        elif distinct:
            shared[key] = None
            for label in (label for label in given if given[label]):
                nodes[label][key] = given[label]
    return shared | dict.fromkeys(_UNUSED.get(str(shared.get("igp")), ()))


def known_routers(topology: Topology) -> dict[str, dict[str, Any]]:
    """By label, the keys of an inventory that the topology gives, where their values are valid."""
    found: dict[str, dict[str, Any]] = {}
    for node, label in enumerate(topology.labels):
        router = topology.routers[node] if topology.routers else Router()
        own = {key: x for key, x in _settings(router).items() if x}
        own |= {"loopback": router.loopback, "sid_index": router.sid_index}
        own |= {key: _valid(parse, own.get(key)) for key, parse in _TEXTS.items()}
        own["locator"] = _valid(values.locator, router.locator)
        if topology.is_srv6:  # under MPLS, it would ask for a second policy
            own["loopback6"] = _valid(values.address6, router.loopback6)
        own["srgb"] = router.srgb and range(router.srgb[0], router.srgb[1] + 1)
        found[label] = {key: x for key, x in own.items() if x is not None}
        found[label] |= {"interfaces": {}, "addresses": {}}
    for link, (port, key) in enumerate(zip(topology.ports, link_keys(topology), strict=False)):
        own = found[topology.ends(link)[0]]
        if name := _valid(values.interface_name, port.name):
            own["interfaces"][key] = name
        if address := _valid(values.address, port.address.partition("/")[0]):
            own["addresses"][key] = address
    return found


def link_keys(topology: Topology) -> list[str]:
    """[link]: what an inventory calls it, on the router that it leaves."""
    ends = list(map(topology.ends, range(topology.link_count)))
    alike, numbers = Counter(ends), topology.link_numbers
    return [link_key(x[1], number, alike[x]) for x, number in zip(ends, numbers, strict=True)]


def _valid(parse: Callable[[str], Any], text: str | None) -> Any:
    try:
        return parse(text) if text else None
    except InputError:
        return None


def _settings(router: Router) -> dict[str, Any]:
    known = {"srgb": router.srgb, "igp": router.igp, "igp_instance": router.instance}
    if router.igp == "isis":
        level = int(router.area) if router.area in ("1", "2") else None
        return known | {"isis_level": level, "metric_family": router.metric_family}
    return known | {"ospf_area": router.area}


def _ports(plan: Plan, topology: Topology) -> dict[tuple[str, str], Port]:
    """By what the inventory calls each link. Parallel ones go by their order in plan and file."""
    theirs: dict[tuple[str, ...], list[Port]] = {}
    for link, port in enumerate(topology.ports):
        theirs.setdefault(topology.ends(link), []).append(port)
    numbers: dict[tuple[str, ...], list[int]] = {}
    for number, ends in enumerate(plan.link_ends):
        numbers.setdefault(ends, []).append(number)
    return {
        (ends[0], link_key(ends[1], number, len(ports))): port
        for ends, ports in theirs.items()
        if len(own := numbers.get(ends, [0])) == len(ports)
        for number, port in zip(own, ports, strict=True)
    }

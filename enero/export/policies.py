"""A plan's tunnels as SR policies on their head-ends, the same for every vendor."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from ipaddress import IPv6Address, ip_network
from urllib.parse import quote

from enero.export import srv6, values
from enero.export.inventory import Inventory, Router
from enero.model.notes import Notes
from enero.model.plan import Plan, Tunnel
from enero.support.errors import InputError, errors_at, suggestion
from enero.support.text import some_of

MIDPOINT_INDEXES, _LAST_INDEX = (10, 20, 22, 24, 26), 30


@dataclass(frozen=True)
class SegmentList:
    name: str
    via: tuple[str, ...]  # for a comment
    labels: tuple[int | IPv6Address, ...]  # or SRv6 SIDs
    weight: int

    @property
    def segments(self) -> dict[int, int | IPv6Address]:
        """Labels by index. The last is always 30, so that a new list replaces an old one's end."""
        *midpoints, last = self.labels
        return {**dict(zip(MIDPOINT_INDEXES, midpoints, strict=False)), _LAST_INDEX: last}


@dataclass(frozen=True)
class Policy:
    destination: Router
    lists: tuple[SegmentList, ...] = ()
    # The lists and indexes that the deployed policy has, and this one has not.
    old_lists: tuple[str, ...] = ()
    old_indexes: tuple[int, ...] = ()
    has_liveness: bool = False
    had_liveness: bool = False
    is_blind: bool = False  # it can break where its head-end does not notice
    # The router whose node SID comes first, now and in the deployed policy.
    first_stop: Router | None = None
    old_first_stop: Router | None = None
    stops: tuple[Router, ...] = ()  # its midpoints, the starts of its adjacencies, and its end

    @property
    def depth(self) -> int:
        return max(len(each.labels) for each in self.lists)

    @property
    def name(self) -> str:
        return policy_name(self.destination)

    @property
    def prefixes(self) -> tuple[values.Prefix, ...]:
        end, everything = self.destination, (ip_network("0.0.0.0/0"), ip_network("::/0"))
        own = everything if end.is_srv6 else (everything[":" in str(end.loopback)],)
        return end.prefixes or own


@dataclass(frozen=True)
class HeadEnd:
    router: Router
    policies: list[Policy] = field(default_factory=list)
    retired: list[Policy] = field(default_factory=list)
    taken_over: list[str] = field(default_factory=list)  # others' policies to remove, by name


def head_ends(
    plan: Plan, inventory: Inventory, liveness: bool = False, mixes_families: bool = False
) -> list[HeadEnd]:
    """In the order of the labels, so that two exports differ only where their plans do.

    With `liveness`, a policy gets S-BFD if it has a segment that its head-end cannot check. With
    `mixes_families`, an IPv6 policy may pass its midpoints by their IPv4 labels.
    """
    inventory = inventory.spelt_as(needed_nodes(plan) + [key for _, key in adjacency_keys(plan)])
    if tunnels := _own(plan.tunnels):
        require_ecmp(plan)
    require_listed(needed_nodes(plan), inventory)
    for label in needed_nodes(plan):
        inventory.routers[label].require("sid_index")
    heads = {x.source: HeadEnd(inventory.routers[x.source]) for x in (*tunnels, *plan.removed)}
    for tunnel in taken_over(plan):
        if (name := _name_on_router(tunnel, plan)) not in heads[tunnel.source].taken_over:
            heads[tunnel.source].taken_over.append(name)
    families = {
        suffix: {label: x.in_family(suffix) for label, x in inventory.routers.items()}
        for suffix in ("", "6")
    }
    earlier = _by_demand(_own(plan.deployed.tunnels if plan.deployed else plan.removed))
    for (source, destination), paths in _by_demand(tunnels + _own(plan.removed)).items():
        old = earlier.get((source, destination), [])
        _require_own_name(old, plan, inventory.routers[destination])
        is_blind, was_blind = (any(_is_blind(x, plan) for x in own) for own in (paths, old))
        for endpoint in inventory.routers[destination].endpoints():
            routers, names = families[endpoint.suffix], _list_names(endpoint, len(old))
            policy = Policy(
                endpoint,
                old_lists=names,
                had_liveness=(liveness or plan.had_liveness) and was_blind,
                old_first_stop=_first_stop(old, plan, routers),
            )
            if paths[0] in plan.removed:
                heads[source].retired.append(policy)
                continue
            lists = _segment_lists(paths, plan, routers, families[""] if mixes_families else None)
            most = max((2 * len(each.via) for each in old), default=0)
            indexes = MIDPOINT_INDEXES[: max(most, 2)]
            policy = replace(
                policy,
                lists=lists,
                old_lists=names[len(lists) :],
                old_indexes=tuple(x for x in indexes if x not in lists[0].segments),
                has_liveness=liveness and is_blind,
                is_blind=is_blind,
                first_stop=_first_stop(paths, plan, routers),
                stops=(
                    *(routers[y] for x in paths for _, y, key in _hops(x, plan) if not key),
                    endpoint,
                ),
            )
            heads[source].policies.append(policy)
    return [heads[label] for label in sorted(heads)]


def _own(tunnels: Iterable[Tunnel]) -> list[Tunnel]:
    return [tunnel for tunnel in tunnels if not tunnel.foreign]


def taken_over(plan: Plan) -> list[Tunnel]:
    """The tunnels that enero did not make, and that the plan removes or replaces."""
    replaced = {tunnel.ends for tunnel in _own(plan.tunnels)}
    changed = (tunnel for tunnel in plan.start.tunnels if tunnel.ends in replaced)
    return [tunnel for tunnel in (*plan.removed, *changed) if tunnel.foreign]


def _name_on_router(tunnel: Tunnel, plan: Plan) -> str:
    with errors_at(f"{plan.place}, tunnel from {tunnel.source!r} to {tunnel.destination!r}"):
        if tunnel.name is None:
            raise InputError(
                "enero did not make it, and cannot remove it without its name. Give it the "
                "'name' that it has on its router, and plan again."
            )
        return values.name(tunnel.name)


def _require_own_name(paths: list[Tunnel], plan: Plan, destination: Router) -> None:
    names = [policy_name(endpoint) for endpoint in destination.endpoints()]
    for path in (x for x in paths if x.name not in (None, "enero", *names)):
        raise InputError(
            f"{plan.place}: The deployed policy {path.name!r} would stay on {path.source!r}, since "
            f"this inventory names it {names[0]!r}. Correct the name or the SID, or mark the "
            'tunnel as "foreign": true.'
        )


def _first_stop(paths: list[Tunnel], plan: Plan, routers: dict[str, Router]) -> Router | None:
    if not paths:
        return None
    _, end, key = _hops(paths[0], plan)[0]
    return None if key else routers.get(end)


def _by_demand(tunnels: list[Tunnel]) -> dict[tuple[str, str], list[Tunnel]]:
    demands = defaultdict(list)
    for tunnel in sorted(tunnels, key=lambda tunnel: tunnel.destination):
        demands[tunnel.ends].append(tunnel)
    return demands


def _list_names(destination: Router, count: int) -> tuple[str, ...]:
    name = policy_name(destination)
    return name, *(f"{name}-{number}" for number in range(2, count + 1))


def _segment_lists(
    paths: list[Tunnel],
    plan: Plan,
    routers: dict[str, Router],
    spare: dict[str, Router] | None,
) -> tuple[SegmentList, ...]:
    weights = [max(round(1000 * path.share), 1) for path in paths]
    names, lists = _list_names(routers[paths[0].destination], len(paths)), []
    for name, path, weight in zip(names, paths, weights, strict=True):
        hops = _hops(path, plan)
        labels = _sids(hops, plan, routers, spare)
        if len(labels) > len(MIDPOINT_INDEXES) + 1:
            raise InputError(
                f"{plan.place}: The tunnel from {path.source!r} needs over six labels."
            )
        via = tuple(end for _, end, _ in hops[:-1])
        lists.append(SegmentList(name, via, labels, weight // math.gcd(*weights)))
    return tuple(lists)


def _sids(
    hops: list[tuple[str, str, str | None]],
    plan: Plan,
    routers: dict[str, Router],
    spare: dict[str, Router] | None,
) -> tuple[int | IPv6Address, ...]:
    if not (head := routers[hops[0][0]]).is_srv6:
        # The last label uncovers the packet, so it must be of the packet's own family.
        return *(_label(hop, routers, spare) for hop in hops[:-1]), _label(hops[-1], routers)
    if any(key for *_, key in hops):
        raise InputError(
            f"{plan.place}: enero writes no adjacency segments for SRv6. Plan without "
            "--adjacency-segments."
        )
    return srv6.node_sids(head, [routers[end] for _, end, _ in hops])


def _label(
    hop: tuple[str, str, str | None],
    routers: dict[str, Router],
    spare: dict[str, Router] | None = None,
) -> int:
    """The stop before it reads it: in its own SRGB, or as one of its links."""
    start, end, key = hop
    if key is None:
        node = spare[end] if spare and routers[end].sid_index is None else routers[end]
        return routers[start].sid_label(node)
    reader = spare[start] if spare and key not in routers[start].adjacency_sids else routers[start]
    return reader.adjacency_sid(key)


def _hops(path: Tunnel, plan: Plan) -> list[tuple[str, str, str | None]]:
    """Each segment's ends and, for an adjacency segment, what the inventory calls its link."""
    ends, here, hops = plan.link_ends, path.source, list[tuple[str, str, str | None]]()
    for stop in path.via:
        if isinstance(stop, str):
            hops.append((here, here := stop, None))
            continue
        if stop.link >= len(ends):
            raise InputError(f"{plan.place}: Its 'links' lacks link {stop.link}. List them all.")
        hops.append((here, (link := ends[stop.link])[0], None))
        hops.append((link[0], here := link[1], link_key(link[1], stop.link, ends.count(link))))
    hops.append((here, path.destination, None))
    # A router may have no entry for its own node SID, and would drop the packet.
    return [(start, end, key) for start, end, key in hops if key or start != end]


def _is_blind(path: Tunnel, plan: Plan) -> bool:
    """A head-end checks its first segment, and BGP notices the loss of the destination."""
    return any(key or end != path.destination for _, end, key in _hops(path, plan)[1:])


def needing_liveness(plan: Plan) -> set[tuple[str, str]]:
    """The demands whose tunnels can break where only S-BFD would notice."""
    return {tunnel.ends for tunnel in _own(plan.tunnels) if _is_blind(tunnel, plan)}


def link_key(far_end: str, number: int, parallel: int) -> str:
    """What the inventory calls a link: its far end, and its number among parallels."""
    return far_end + (f" (link {number})" if parallel > 1 else "")


def adjacency_keys(plan: Plan) -> list[tuple[str, str]]:
    """For each adjacency segment, its router and its link there."""
    return [(start, key) for x in _own(plan.tunnels) for start, _, key in _hops(x, plan) if key]


def needed_nodes(plan: Plan) -> list[str]:
    stops = [(x.source, *(end for _, end, _ in _hops(x, plan))) for x in _own(plan.tunnels)]
    stops += [(x.source,) if x.foreign else x.ends for x in plan.removed]
    return list(dict.fromkeys(node for each in stops for node in each))


def export_notes(heads: list[HeadEnd], has_static_routes: bool) -> Notes:
    """Where the routers may not do what the plan's figures say."""
    notes = Notes()
    policies = [policy for head in heads for policy in head.policies]
    partly = sorted({each.destination.label for each in policies if each.destination.prefixes})
    if partly and not has_static_routes:  # for those, the key has all prefixes
        notes.warn(
            "partly-steered",
            f"The plan moves whole demands, but 'prefixes' steers only part of those to "
            f"{some_of(list(map(repr, partly)), 10)}. Loads will "
            "differ from the plan's, unless these prefixes carry all the traffic that was planned.",
        )
    if count := sum(policy.is_blind and not policy.has_liveness for policy in policies):
        notes.warn(
            "losing-tunnels",
            f"Policies that need S-BFD, and have none: {count}. Each loses its traffic while a "
            "later segment is down; `enero failures --no-liveness` names those failures.",
        )
    if count := sum(policy.has_liveness for policy in policies):
        notes.info(
            "sbfd-responders",
            f"Policies with S-BFD: {count}. Each stays down until its destination has loaded its "
            ".sbfd file.",
        )
    return notes


def require_ecmp(plan: Plan) -> None:
    if plan.routing != "ecmp":
        raise InputError(
            f"{plan.place}: It was planned with --routing {plan.routing}, but routers share "
            "traffic among equal paths, so its loads would not hold. Plan with --routing ecmp."
        )


def require_listed(labels: list[str], inventory: Inventory) -> None:
    if missing := [label for label in labels if label not in inventory.routers]:
        others = f" and {len(missing) - 1} more" if missing[1:] else ""
        nearest = suggestion(missing[0], sorted(inventory.routers.keys() - set(labels)), 0.7)
        raise InputError(
            f"{inventory.path}: 'nodes' lacks the plan's {missing[0]!r}{others}. "
            f"List each as the plan spells it.{nearest}"
        )


def policy_name(destination: Router) -> str:
    """At most 26 characters: Junos's telemetry allows 53 for a path and its segment list."""
    return f"enero-{_unique(destination, letters=12)}"


def file_stem(head_end: Router) -> str:
    return _unique(head_end, letters=40)


def comment(label: str) -> str:
    """Percent-encoded, since a terminal acts on a pasted `?` or tab even within a comment."""
    return quote(label[:40], safe=" ", errors="replace")


def ascii_words(label: str) -> str:
    unaccented = unicodedata.normalize("NFKD", label).encode("ascii", "ignore").decode()
    return "_".join(re.findall("[A-Za-z0-9]+", unaccented)) or "node"


def _unique(router: Router, letters: int) -> str:
    return f"{ascii_words(router.label)[:letters]}-{router.sid_index}"

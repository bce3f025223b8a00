"""A plan's tunnels as SR policies on their head-ends, the same for every vendor."""

import math
import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, field
from ipaddress import ip_network
from urllib.parse import quote

from enero.export.inventory import Inventory, Router
from enero.export.values import Prefix
from enero.inputs.plans import StoredPlan
from enero.network.plan import Tunnel
from enero.support.errors import InputError, suggestion

MIDPOINT_INDEXES, _LAST_INDEX = (10, 20, 22, 24, 26), 30


@dataclass(frozen=True)
class SegmentList:
    name: str
    via: tuple[str, ...]  # for a comment
    labels: tuple[int, ...]
    weight: int

    @property
    def segments(self) -> dict[int, int]:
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

    @property
    def depth(self) -> int:
        return max(len(each.labels) for each in self.lists)

    @property
    def name(self) -> str:
        return policy_name(self.destination)

    @property
    def prefixes(self) -> tuple[Prefix, ...]:
        is_ipv6 = ":" in str(self.destination.loopback)
        return self.destination.prefixes or (ip_network("::/0" if is_ipv6 else "0.0.0.0/0"),)


@dataclass(frozen=True)
class HeadEnd:
    router: Router
    policies: list[Policy] = field(default_factory=list)
    retired: list[Policy] = field(default_factory=list)


def head_ends(plan: StoredPlan, inventory: Inventory, liveness: bool = False) -> list[HeadEnd]:
    """In the order of the labels, so that two exports differ only where their plans do.

    With `liveness`, a policy gets S-BFD if it has a segment that its head-end cannot check.
    """
    require_listed(needed_nodes(plan), inventory)
    routers = inventory.routers
    for label in needed_nodes(plan):
        routers[label].require("sid_index")
    heads = {x.source: HeadEnd(routers[x.source]) for x in plan.tunnels + plan.removed}
    earlier = _by_demand(plan.deployed.tunnels if plan.deployed else plan.removed)
    for (source, destination), paths in _by_demand(plan.tunnels + plan.removed).items():
        old = earlier.get((source, destination), [])
        has, had = (liveness and any(_hops(x, plan)[2:] for x in own) for own in (paths, old))
        for endpoint in routers[destination].endpoints():
            names = _list_names(endpoint, len(old))
            if paths[0] in plan.removed:
                heads[source].retired.append(Policy(endpoint, old_lists=names, had_liveness=had))
                continue
            lists = _segment_lists(paths, plan, routers | {destination: endpoint})
            most = max((2 * len(each.via) for each in old), default=0)
            indexes = MIDPOINT_INDEXES[1 : max(most, 2)]
            stale = tuple(x for x in indexes if x not in lists[0].segments)
            policy = Policy(endpoint, lists, names[len(lists) :], stale, has, had)
            heads[source].policies.append(policy)
    return [heads[label] for label in sorted(heads)]


def _by_demand(tunnels: list[Tunnel]) -> dict[tuple[str, str], list[Tunnel]]:
    demands = defaultdict(list)
    for tunnel in sorted(tunnels, key=lambda tunnel: tunnel.destination):
        demands[tunnel.ends].append(tunnel)
    return demands


def _list_names(destination: Router, count: int) -> tuple[str, ...]:
    name = policy_name(destination)
    return name, *(f"{name}-{number}" for number in range(2, count + 1))


def _segment_lists(
    paths: list[Tunnel], plan: StoredPlan, routers: dict[str, Router]
) -> tuple[SegmentList, ...]:
    weights = [max(round(1000 * path.share), 1) for path in paths]
    names, lists = _list_names(routers[paths[0].destination], len(paths)), []
    for name, path, weight in zip(names, paths, weights, strict=True):
        hops = _hops(path, plan)
        # Each label is read by the stop before it: in its own SRGB, or as one of its links.
        labels = tuple(
            routers[start].sid_label(routers[end])
            if key is None
            else routers[start].adjacency_sid(key)
            for start, end, key in hops
        )
        if len(labels) > len(MIDPOINT_INDEXES) + 1:
            raise InputError(
                f"{plan.place}: The tunnel from {path.source!r} needs over six labels."
            )
        via = tuple(end for _, end, _ in hops[:-1])
        lists.append(SegmentList(name, via, labels, weight // math.gcd(*weights)))
    return tuple(lists)


def _hops(path: Tunnel, plan: StoredPlan) -> list[tuple[str, str, str | None]]:
    """Each segment's ends and, for an adjacency segment, what the inventory calls its link."""
    ends, here, hops = plan.metrics.link_ends, path.source, list[tuple[str, str, str | None]]()
    for stop in path.via:
        if isinstance(stop, str):
            hops.append((here, here := stop, None))
            continue
        if len(link := ends[stop.link] if stop.link < len(ends) else ()) != 2:
            raise InputError(f"{plan.place}: Its 'links' lacks link {stop.link}. List them all.")
        hops += [(here, link[0], None)] * (here != link[0])
        hops.append((link[0], here := link[1], link_key(link[1], stop.link, ends.count(link))))
    # The destination's own label always comes last, so a list's end is the same with any path.
    return [*hops, (here, path.destination, None)]


def link_key(far_end: str, number: int, parallel: int) -> str:
    """What the inventory calls a link: its far end, and its number among parallels."""
    return far_end + f" (link {number})" * (parallel > 1)


def adjacency_keys(plan: StoredPlan) -> list[tuple[str, str]]:
    """For each adjacency segment, its router and its link there."""
    return [(start, key) for x in plan.tunnels for start, _, key in _hops(x, plan) if key]


def needed_nodes(plan: StoredPlan) -> list[str]:
    stops = [(x.source, *(end for _, end, _ in _hops(x, plan))) for x in plan.tunnels]
    return list(
        dict.fromkeys(node for each in stops + [x.ends for x in plan.removed] for node in each)
    )


def export_notes(plan: StoredPlan, heads: list[HeadEnd]) -> list[str]:
    """Where the routers may not do what the plan's figures say."""
    notes = plan.repeated_warnings()
    if plan.routing == "single":
        notes.append(
            "The plan assumes --routing single, but node SIDs follow the IGP's weights and ECMP, "
            "so the loads may differ. Plan with --routing ecmp."
        )
    policies = [policy for head in heads for policy in head.policies]
    if partly := sorted({each.destination.label for each in policies if each.destination.prefixes}):
        notes.append(
            f"The plan moves whole demands, but 'prefixes' steers only part of those to "
            f"{', '.join(map(repr, partly[:10]))}{' and more' * (len(partly) > 10)}. Loads will "
            "differ from the plan's, unless these prefixes carry all the traffic that was planned."
        )
    unwatched = {
        (head.router.label, x.destination.label)
        for head in heads
        for x in head.policies
        if x.depth > 2 and not x.has_liveness
    }
    if count := len(unwatched):
        notes.append(
            f"Tunnels with two midpoints or more, and no S-BFD: {count}. Each loses its traffic "
            "while a later midpoint is down; `enero failures` names those failures. "
            "--max-midpoints 1 avoids them."
        )
    if count := sum(policy.has_liveness for policy in policies):
        notes.append(
            f"Policies with S-BFD: {count}. Each stays down until its destination has loaded its "
            ".sbfd file. --no-liveness leaves S-BFD out."
        )
    if count := len(adjacency_keys(plan)):
        notes.append(
            f"Adjacency segments: {count}. Their labels must be configured on the routers, since "
            "one that a router chose for itself can change when it restarts."
        )
    return notes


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

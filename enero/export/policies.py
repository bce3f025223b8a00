"""A plan's tunnels as SR policies on their head-ends, the same for every vendor."""

import re
import unicodedata
from dataclasses import dataclass, field
from ipaddress import IPv4Network
from itertools import pairwise
from urllib.parse import quote

from enero.export.inventory import Inventory, Router
from enero.inputs.plans import StoredPlan
from enero.support.errors import InputError, suggestion


@dataclass(frozen=True)
class Policy:
    destination: Router
    via: tuple[str, ...] = ()
    labels: tuple[int, ...] = ()

    @property
    def name(self) -> str:
        return policy_name(self.destination)

    @property
    def prefixes(self) -> tuple[IPv4Network, ...]:
        return self.destination.prefixes or (IPv4Network("0.0.0.0/0"),)

    @property
    def segments(self) -> dict[int, int]:
        """Labels by index. The destination is always 30, so only 20 can ever be left over."""
        *midpoints, last = self.labels
        return {**dict(zip((10, 20), midpoints, strict=False)), 30: last}


@dataclass(frozen=True)
class HeadEnd:
    router: Router
    policies: list[Policy] = field(default_factory=list)
    retired: list[Policy] = field(default_factory=list)


def head_ends(plan: StoredPlan, inventory: Inventory) -> list[HeadEnd]:
    """In the order of the labels, so that two exports differ only where their plans do."""
    require_listed(needed_nodes(plan), inventory)
    routers = inventory.routers
    for label in needed_nodes(plan):
        routers[label].require("sid_index")
    heads = {stops[0]: HeadEnd(routers[stops[0]]) for stops in plan.tunnels + plan.removed}
    for stops in sorted(plan.tunnels, key=lambda stops: stops[-1]):
        # Each label is read by the stop before it, in that router's own SRGB.
        labels = tuple(routers[stop].sid_label(routers[after]) for stop, after in pairwise(stops))
        heads[stops[0]].policies.append(Policy(routers[stops[-1]], stops[1:-1], labels))
    for source, *_, destination in sorted(plan.removed, key=lambda stops: stops[-1]):
        heads[source].retired.append(Policy(routers[destination]))
    for stops in plan.tunnels + plan.removed:
        routers[stops[-1]].require("loopback", "color")
    return [heads[label] for label in sorted(heads)]


def needed_nodes(plan: StoredPlan) -> list[str]:
    ends = [(stops[0], stops[-1]) for stops in plan.removed]
    return list(dict.fromkeys(node for stops in plan.tunnels + ends for node in stops))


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
    if count := sum(len(policy.via) > 1 for policy in policies):
        notes.append(
            f"Tunnels with two midpoints: {count}. Each loses its traffic while its second "
            "midpoint is down; `enero failures` shows how much. --max-midpoints 1 avoids them."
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

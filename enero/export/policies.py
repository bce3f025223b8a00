"""A plan's tunnels as SR policies on their head-ends, the same for every vendor."""

from dataclasses import dataclass, field
from ipaddress import IPv4Network
from itertools import pairwise

from enero.export.inventory import Inventory, Router
from enero.export.names import policy_name
from enero.export.rollout import Rollout
from enero.network.errors import InputError, suggestion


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


def head_ends(rollout: Rollout, inventory: Inventory) -> list[HeadEnd]:
    """In the order of the labels, so that two exports differ only where their plans do."""
    _require_nodes(rollout.needed_nodes, inventory)
    routers = inventory.routers
    heads = {stops[0]: HeadEnd(routers[stops[0]]) for stops in rollout.tunnels + rollout.retired}
    for stops in sorted(rollout.tunnels, key=lambda stops: stops[-1]):
        # Each label is read by the stop before it, in that router's own SRGB.
        labels = tuple(routers[stop].sid_label(routers[after]) for stop, after in pairwise(stops))
        heads[stops[0]].policies.append(Policy(routers[stops[-1]], stops[1:-1], labels))
    for source, *_, destination in sorted(rollout.retired, key=lambda stops: stops[-1]):
        heads[source].retired.append(Policy(routers[destination]))
    for stops in rollout.tunnels + rollout.retired:
        routers[stops[-1]].require("loopback", "color")
    return [heads[label] for label in sorted(heads)]


def _require_nodes(labels: list[str], inventory: Inventory) -> None:
    if missing := [label for label in labels if label not in inventory.routers]:
        others = f" and {len(missing) - 1} more" if missing[1:] else ""
        nearest = suggestion(missing[0], sorted(inventory.routers.keys() - set(labels)), 0.7)
        raise InputError(
            f"{inventory.path}: 'nodes' lacks the plan's {missing[0]!r}{others}. "
            f"List each as the plan spells it.{nearest}"
        )
    for label in labels:
        inventory.routers[label].require("sid_index")

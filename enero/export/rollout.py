"""What a stored plan asks of the routers. Nodes go by label, so no topology is needed."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from enero.formats.stored import read_json
from enero.formats.text import blaming
from enero.network.errors import InputError

# Not imported from enero.network.plan, which loads the compiler. A test holds the two equal.
PLAN_FORMAT = 1

Stops = tuple[str, ...]  # the head-end, the midpoints, the destination


@dataclass(frozen=True)
class Rollout:
    tunnels: list[Stops]
    retired: list[Stops]
    linked_nodes: list[str]
    notes: list[str]

    @property
    def needed_nodes(self) -> list[str]:
        ends = [(stops[0], stops[-1]) for stops in self.retired]
        return list(dict.fromkeys(node for stops in self.tunnels + ends for node in stops))


def read_rollout(path: Path) -> Rollout:
    plan = read_json(path, "plan", PLAN_FORMAT)
    changes = plan.get("changes") or {"remove": []}
    demands: set[tuple[str, str]] = set()
    tunnels = _tunnels(plan, "tunnels", f"{path}", demands)
    retired = _tunnels(changes, "remove", f"{path}, changes", demands)
    links = plan["links"] if isinstance(plan.get("links"), list) else []
    ends = [
        link.get(end)
        for link in links
        if isinstance(link, dict)
        for end in ("source", "destination")
    ]
    notes = []
    if plan.get("routing") == "single":
        notes.append(
            "The plan assumes --routing single, but node SIDs follow the IGP's weights and ECMP, "
            "so the loads may differ. Plan with --routing ecmp."
        )
    return Rollout(tunnels, retired, [end for end in ends if isinstance(end, str)], notes)


def _tunnels(holder: Any, key: str, place: str, demands: set[tuple[str, str]]) -> list[Stops]:
    if not isinstance(holder, dict) or not isinstance(holder.get(key), list):
        raise InputError(f"{place}: There is no list {key!r}. Give a plan that enero wrote.")
    tunnels = []
    for number, entry in enumerate(holder[key], start=1):
        with blaming(f"{place}, tunnel {number}"):
            stops = _stops(entry)
            if (stops[0], stops[-1]) in demands:
                raise InputError("Its demand is listed already. Keep one of the two.")
        demands.add((stops[0], stops[-1]))
        tunnels.append(stops)
    return tunnels


def _stops(entry: Any) -> Stops:
    match entry:
        case {
            "source": str(source),
            "via": [str()] | [str(), str()] as via,
            "destination": str(destination),
        }:
            stops = (source, *via, destination)
            if len(set(stops)) == len(stops):
                return stops
    raise InputError(
        "Give 'source', 'destination' and a list 'via' of one or two: distinct nodes, as text."
    )

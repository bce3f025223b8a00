"""Which node traffic means by a name, an id or a position."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from enero.formats.text import as_name
from enero.network.errors import InputError, suggestion
from enero.network.topology import Topology, in_any_case


def nodes_named(
    names: Sequence[str],
    topology: Topology,
    where: Callable[[int], str],
    notes: list[str],
    prefer_ids: bool = False,
) -> np.ndarray:
    """All names are labels or all are ids, never some of each."""
    labels, ids = _lookup(topology.labels), _lookup(topology.ids)
    used = dict.fromkeys(names)
    by_label, by_id = ({name: _find(name, known) for name in used} for known in (labels, ids))
    if -1 in by_label.values() and -1 in by_id.values():
        by_label = _whatever_their_case(by_label, topology.labels, notes)
        by_id = _whatever_their_case(by_id, topology.ids, notes)
    fits_labels, fits_ids = (-1 not in found.values() for found in (by_label, by_id))
    use_ids = fits_ids and (prefer_ids or not fits_labels)
    found = by_id if use_ids else by_label
    if not fits_labels and not fits_ids:
        ids_nearer = sum(node < 0 for node in by_id.values()) < sum(
            node < 0 for node in by_label.values()
        )
        found, known = (by_id, ids) if ids_nearer else (by_label, labels)
        name = next(name for name in used if found[name] < 0)
        raise InputError(
            f"{where(names.index(name))}: The topology has no node {name!r:.200}."
            + (suggestion(name[:200], known) or f" Use its names, such as {topology.labels[0]!r}.")
        )
    if by_label != by_id and fits_ids and (fits_labels or not prefer_ids):
        name = next(name for name in used if by_label[name] != by_id[name])
        notes.append(
            f"The traffic's nodes were taken as the topology's {'ids' if use_ids else 'labels'}: "
            f"{name!r} is the node labelled {topology.labels[found[name]]!r}."
        )
    return np.fromiter(map(found.__getitem__, names), np.int64, len(names))


def order_note(topology: Topology) -> str:
    first = ", ".join(map(repr, topology.labels[:4])) + ", ..." * (topology.node_count > 4)
    return f"The traffic names no nodes, so it goes by position in the topology's order: {first}"


def numbers_mislead(names: tuple[str, ...]) -> bool:
    """Whether nodes are called by numbers that are not their positions."""
    return all(map(str.isdecimal, names)) and names != tuple(map(str, range(len(names))))


def _whatever_their_case(
    found: dict[str, int], known: tuple[str, ...], notes: list[str]
) -> dict[str, int]:
    nodes = in_any_case([as_name(name) for name in known])
    more = {name: nodes.get(as_name(name).casefold(), -1) for name in found if found[name] < 0}
    if more and -1 not in more.values():
        name = next(iter(more))
        notes.append(
            f"Names in the traffic that differ from the topology's in letter case: {len(more)}. "
            f"{name!r} was taken as {known[more[name]]!r}."
        )
    return found | more


def _lookup(names: tuple[str, ...]) -> dict[str, int]:
    exact = {name: node for node, name in enumerate(names)}
    return {as_name(name): node for name, node in exact.items()} | exact


def _find(name: str, known: dict[str, int]) -> int:
    whole = re.sub(r"^(\d+)\.0$", r"\1", name)  # as a float is saved
    return known.get(name, known.get(as_name(name), known.get(whole, -1)))

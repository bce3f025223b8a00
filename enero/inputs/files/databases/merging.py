"""Makes one set of areas of several dumps, and lists where they disagree."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

from enero.inputs.files.databases.isis_names import SYSTEM_ID
from enero.inputs.files.databases.reports import Adjacency, Area, Speaker
from enero.inputs.files.databases.spellings import ADDRESS
from enero.model.topology import Finding
from enero.support.errors import InputError

_NO_NAME = re.compile(f"{ADDRESS}|{SYSTEM_ID}")


def merged(areas: list[Area], findings: list[Finding], place: str) -> list[Area]:
    """One for each level or area: level 1 before level 2, and OSPF's backbone first."""
    kinds = {(area.igp, area.metric_family if area.igp == "ospf" else "") for area in areas}
    if len(kinds) > 1:
        raise InputError(
            f"{place}: It has the databases of two IGPs, and enero does not model how routes pass "
            "from one to another. Keep the one that carries the traffic."
        )
    _rename(areas)
    parts: dict[int, list[Area]] = defaultdict(list)
    for area in areas:
        parts[area.number].append(area)
        for name in dict.fromkeys(area.two_versions):
            findings.append(
                Finding("disagreement", area.place, f"It has two versions of {name!r:.80}.")
            )
    return [_joined(parts[number], findings) for number in sorted(parts)]


def _rename(areas: list[Area]) -> None:
    """A router gets the best name that any dump has for its router ID, unless two share that."""
    names: dict[str, set[str]] = defaultdict(set)
    unsure: set[str] = set()
    for area in areas:
        own = [(key, area.speakers[key]) for key in area.routers]
        for key, speaker in own:
            names[speaker.router_id or key] |= {key, speaker.name} - {""}
        for counts in (Counter(x.router_id for _, x in own), Counter(x.name for _, x in own)):
            unsure |= {name for name, count in counts.items() if count > 1}
    best = {
        id: max(sorted(own - unsure or own), key=lambda x: (not _NO_NAME.fullmatch(x), len(x)))
        for id, own in names.items()
        if id not in unsure and _are_alike([x for x in own if not _NO_NAME.fullmatch(x)])
    }
    for area in areas:
        new = {key: best.get(area.speakers[key].router_id or key, key) for key in area.routers}
        if len(set(new.values())) < len(new):
            continue
        for key in area.speakers.keys() - new.keys():  # IS-IS names a LAN after one of its routers
            router, _, number = key.rpartition(".")
            new[key] = f"{new[router]}.{number}" if router in new else key
        area.speakers = {new[key]: speaker for key, speaker in area.speakers.items()}
        for link in (x for speaker in area.speakers.values() for x in speaker.adjacencies):
            link.neighbour = new.get(link.neighbour, link.neighbour)


def _are_alike(names: list[str]) -> bool:
    """A vendor may cut a name short, or leave off its domain."""
    folded = sorted((name.casefold() for name in names), key=len)
    return all(folded[-1].startswith(name) for name in folded)


def _joined(parts: list[Area], findings: list[Finding]) -> Area:
    if not parts[1:]:
        return parts[0]
    whole = replace(parts[0], speakers={}, name=next((x.name for x in parts if x.name), ""))
    for name in ("lacks", "cuts", "notes", "unmodelled", "unmodelled_between"):
        setattr(
            whole,
            name,
            type(getattr(whole, name))(x for part in parts for x in getattr(part, name)),
        )
    whole.is_frr, whole.has_te_metrics = any(x.is_frr for x in parts), False
    for key in dict.fromkeys(key for part in parts for key in part.speakers):
        rivals = [x for x in reversed(parts) if key in x.speakers]
        rivals.sort(key=lambda x: _trust(x, x.speakers[key]), reverse=True)
        kept = whole.speakers[key] = rivals[0].speakers[key]
        whole.has_te_metrics |= rivals[0].has_te_metrics
        for other in rivals[1:]:
            for what, ours, theirs in _differences(kept, other.speakers[key]):
                text = f"In {whole.title}, {key!r:.80} has {what} {ours}"
                text += f", and in {other.place} {theirs}."
                findings.append(Finding("disagreement", rivals[0].place, text))
    return whole


def _trust(area: Area, speaker: Speaker) -> tuple[bool, int, int]:
    """A TE database leaves out links. Of the others the newest is right, and then the fullest."""
    return not area.is_te, speaker.sequence, len(speaker.adjacencies)


def _differences(kept: Speaker, other: Speaker) -> Iterator[tuple[str, object, object]]:
    """It also gives `kept` what only the other says."""
    for name in (
        "router_id",
        "srgb",
        "node_sids",
        "prefixes",
        "addresses",
        "locators",
        "loopback6",
    ):
        setattr(kept, name, getattr(kept, name) or getattr(other, name))
    kept.attached = other.attached if kept.attached is None else kept.attached
    if kept.overloaded != other.overloaded:
        yield "the overload bit", *(("clear", "set")[x.overloaded] for x in (kept, other))  # type: ignore[misc]
    for address in kept.node_sids.keys() & other.node_sids.keys():
        if kept.node_sids[address] != other.node_sids[address]:
            yield "the node SID", kept.node_sids[address], other.node_sids[address]
    for far in dict.fromkeys(x.neighbour for x in (*kept.adjacencies, *other.adjacencies)):
        ours, theirs = (_links_to(far, x) for x in (kept, other))
        if len(ours) != len(theirs):
            yield f"towards {far!r:.80}", *(_count(len(x)) for x in (ours, theirs))  # type: ignore[misc]
            continue
        for one, same in zip(ours, theirs, strict=True):
            for name in ("metric", "bandwidth"):
                values = getattr(one, name), getattr(same, name)
                if None not in values and values[0] != values[1]:
                    yield f"towards {far!r:.80} the {name}", f"{values[0]:g}", f"{values[1]:g}"
            one.complete_from(same)


def _count(links: int) -> str:
    return {0: "no link", 1: "one link"}.get(links, f"{links} links")


def _links_to(far: str, speaker: Speaker) -> list[Adjacency]:
    links = [x for x in speaker.adjacencies if x.neighbour == far]
    return sorted(links, key=lambda x: (x.metric, x.local))

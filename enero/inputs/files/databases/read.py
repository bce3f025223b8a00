"""From routers' output to a network: which readers, instance and levels, and what it lacks."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import compress, groupby

from enero.inputs import limits
from enero.inputs.files.databases import bgp_ls, frr_json, isis, junos, ospf
from enero.inputs.files.databases.borders import not_modelled, with_borders
from enero.inputs.files.databases.links import Link, by_address, links_of_all, paired
from enero.inputs.files.databases.merging import merged
from enero.inputs.files.databases.others import other_format
from enero.inputs.files.databases.reports import Area, Dump, Speaker, listed
from enero.inputs.files.databases.terminal import ends_at_pager, plain_text
from enero.inputs.options import Reading
from enero.inputs.records import Contents, Edge, Network, Node
from enero.inputs.values.names import natural_key
from enero.model.equipment import Port, Router, lacking_sids
from enero.model.notes import Note, Notes
from enero.model.topology import Finding
from enero.support.errors import InputError

INCOMPLETE = "The database is incomplete"
_READERS = (
    (isis.START, isis.read_isis),
    (ospf.START, ospf.read_ospf),
    (junos.START, junos.read_junos),
    (frr_json.START, frr_json.read_frr_json),
    (bgp_ls.START, bgp_ls.read_bgp_ls),
)
_AGAIN = (
    "Save all of the database in detail, as with `show isis database verbose`, `show ip ospf "
    "database router` or `show ted database extensive`."
)


def is_database(head: str) -> bool:
    text = plain_text(head)
    return any(start.search(text) for start, _ in _READERS)


def read_databases(files: Sequence[tuple[str, str]], place: str, reading: Reading) -> Contents:
    """Each file is its name and its text."""
    notes, findings = Notes(), list[Finding]()
    dumps = defaultdict[tuple[str, str], list[Area]](list)
    for area in (x for name, text in files for x in _areas_in(text, name, findings)):
        dumps[area.place, area.source].append(area)
        if files[1:] and area.cuts:
            area.cuts.insert(0, f"See {area.place}.")
    areas = _of_the_level(
        merged(_of_the_instance(dumps, reading, place, notes), findings, place), reading, place
    )
    if cuts := list(dict.fromkeys(cut for area in areas for cut in area.cuts)):
        raise InputError(f"{place}: {INCOMPLETE}. {' '.join(cuts[:4])} {_AGAIN}")
    for what in (x for area in areas for x in area.unmodelled):
        raise not_modelled(what, place)
    links, lacks = links_of_all(areas, place), list[str]()
    for area in areas:
        notes += area.notes
        lacks += ([f"In {area.title}:"] if areas[1:] and area.lacks else []) + area.lacks[:6]
    if not (links := paired(by_address(links), notes)):
        cause = " ".join([f"{INCOMPLETE}.", *lacks]) if lacks else "It lists no neighbours."
        raise InputError(f"{place}: It has no link that both ends report. {cause} {_AGAIN}")
    areas = _needed(areas, links, notes)
    routers = _routers(areas, links)
    if alone := sorted(routers.keys() - {link.source for link in links}):
        lacks.append(f"Routers with no link: {listed(alone)}.")
    if lacks:
        notes.insert(0, Note("incomplete-database", "warning", f"{INCOMPLETE}. {' '.join(lacks)}"))
    if areas[1:]:
        routers = with_borders(areas, routers, notes, place)
    lans = sorted({link.lan for link in links} - {""}, key=natural_key)
    notes += _notes(routers, lans, findings)
    nodes = [Node(key, router=routers[key]) for key in sorted(routers, key=natural_key)]
    nodes += [Node(key, router=Router(is_lan=True)) for key in lans]
    edges = [_edge(link, bool(areas[1:])) for link in links]
    numbering = "edge" if frr_json.START.search(files[0][1]) else "line"
    network = Network(place, nodes, edges, "" if files[1:] else numbering, notes, is_database=True)
    network.capacity_hint = (
        " Routers advertise it with traffic engineering, and FRR's 10 Mbit/s means none; see "
        "--capacities."
    )
    network.has_assumed_weights = any(area.has_te_metrics for area in areas)
    network.findings = tuple(dict.fromkeys(findings))
    return Contents(network)


def _areas_in(written: str, place: str, findings: list[Finding]) -> Iterator[Area]:
    """A log may hold several kinds of output, one after another."""
    limits.ITEMS.check(written.count("\n"), place)
    text = plain_text(written)
    if ends_at_pager(written):
        raise InputError(f"{place}: {INCOMPLETE}. It ends at a pager's prompt. {_AGAIN}")
    marks = [
        (x.start(), at) for at, (start, _) in enumerate(_READERS) for x in start.finditer(text)
    ]
    firsts = [next(own) for _, own in groupby(sorted(marks), lambda mark: mark[1])]
    bounds = [0, *(start for start, _ in firsts[1:]), len(text)]
    for (_, kind), start, end in zip(firsts, bounds, bounds[1:], strict=False):
        part = "\n" * text.count("\n", 0, start) + text[start:end]
        try:
            areas = _READERS[kind][1](Dump(place, part, findings))
            if not any(area.speakers for area in areas):
                raise InputError(f"{place}: {INCOMPLETE}: it describes no router. {_AGAIN}")
        except InputError:
            if name := other_format(part[: start + 65_536]):
                raise InputError(f"{place}: {name}") from None
            raise
        yield from (area for area in areas if area.speakers or area.cuts)


def _of_the_instance(
    dumps: dict[tuple[str, str], list[Area]], reading: Reading, place: str, notes: Notes
) -> list[Area]:
    """Each router has its own name for an instance, so each dump gives one."""
    wanted, chosen = reading.igp_instance, []
    names = list(dict.fromkeys(x.instance or x.igp for areas in dumps.values() for x in areas))
    if wanted and wanted not in names:
        raise InputError(f"{place}: --igp-instance is {wanted!r}. Give {listed(names)}.")
    for areas in dumps.values():
        instances: dict[str, list[Area]] = defaultdict(list)
        for area in areas:
            instances[area.instance or area.igp].append(area)
        sizes = {
            name: (" vrf " not in name, len(_everyone(own))) for name, own in instances.items()
        }
        name = wanted if wanted in instances else max(sizes, key=sizes.__getitem__)
        chosen += instances[name or ""]
        if (others := [other for other in instances if other != name]) and name != wanted:
            routers = _everyone(instances[name or ""])
            for other in (x for x in others if " vrf " not in x):
                if len(routers & _everyone(instances[other])) > 1:
                    raise InputError(
                        f"{place}: The IGP instances {listed([str(name), other])} join the same "
                        "routers. Name the one that carries the traffic with --igp-instance."
                    )
            notes.warn(
                "other-instances",
                f"The file has several IGP instances. The largest was read, {name!r:.80}, and not "
                f"{listed(others)} (--igp-instance).",
            )
    is_common = len({area.instance for area in chosen if area.has_own_instance} - {""}) == 1
    for area in chosen:
        area.instance *= is_common and area.has_own_instance
    return chosen


def _of_the_level(areas: list[Area], reading: Reading, place: str) -> list[Area]:
    if reading.level is None:
        return areas
    wanted = Area("", "", str(reading.level).lower().removeprefix("level").strip("-l "), "")
    if not (
        kept := [x for x in areas if x.number == wanted.number and wanted.name[:1].isdecimal()]
    ):
        there = listed([area.name for area in areas])
        raise InputError(f"{place}: --level is {reading.level!r}, and it has only {there}.")
    return kept


def _needed(areas: list[Area], links: list[Link], notes: Notes) -> list[Area]:
    lowest, counts = areas[0], Counter(key for area in areas for key in area.routers)
    own = [(key, area.speakers[key]) for area in areas for key in area.routers]
    known = {f"{address}/32" for _, speaker in own for address in speaker.node_sids}
    # In level 2 nothing is attached, but a border router passes on the SIDs of its level 1.
    if names := [
        key
        for key, speaker in own
        if counts[key] == 1
        and (
            speaker.attached
            or any(x.has_far_sid and text not in known for text, x in speaker.prefixes.items())
        )
    ]:
        notes.warn(
            "database-scope",
            f"These routers lead to a level or an area that was not read: {listed(names)}. Paths "
            "through it are left out.",
        )
    if lowest.title != "level 1":
        return areas
    is_plain = all(lowest.title in x.metrics for x in links) and _everyone(areas) == _everyone(
        [lowest]
    )
    if areas[1:] and is_plain and not any(x.overloaded for x in lowest.speakers.values()):
        notes.info(
            "level-not-read",
            "Every router and link is in level 1, whose routes come first. Level 2 was not read.",
        )
        return [lowest]
    return areas


def _everyone(areas: list[Area]) -> set[str]:
    return {key for area in areas for key in area.routers}


def _routers(areas: list[Area], links: list[Link]) -> dict[str, Router]:
    speakers: dict[str, list[tuple[Area, Speaker]]] = defaultdict(list)
    for area in areas:
        for key in area.routers:
            speakers[key].append((area, area.speakers[key]))
    local = defaultdict(list)
    for link in links:
        local[link.source].append(link.adjacency.local)
    return {key: _router(own, local[key]) for key, own in speakers.items()}


def _router(own: list[tuple[Area, Speaker]], interfaces: list[str]) -> Router:
    (area, _), speakers = own[0], [speaker for _, speaker in own]
    sids = {address: sid for each in speakers for address, sid in each.node_sids.items()}
    ids = [each.router_id for each in speakers if each.router_id]
    # A router ID need not be advertised. In IS-IS, a host's prefix may be another router's.
    prefixes = {
        x: own for each in speakers for x, own in each.prefixes.items() if not own.is_passed_on
    }
    hosts = [x.partition("/")[0] for x in prefixes if x.endswith("/128" if ":" in x else "/32")]
    others = [
        x for x in hosts if area.igp == "ospf" or any(x in each.addresses for each in speakers)
    ]
    likely = (
        [x for x in ids if x in sids] + list(sids) + [x for x in ids if x in hosts] + others + ids
    )
    loopback = next(iter(likely), "")
    addresses = [loopback, *ids, *(x for each in speakers for x in each.addresses), *interfaces]
    return Router(
        loopback,
        sids.get(loopback),
        next((each.srgb for each in speakers if each.srgb), None),
        tuple(dict.fromkeys(filter(None, addresses))),
        any(each.overloaded for each in speakers),
        area.igp,
        "" if area.instance == "null" or " " in area.instance else area.instance,
        area.name * (len(own) == 1),
        area.metric_family,
        locator=_own_locator(speakers),
        loopback6=next((each.loopback6 for each in speakers if each.loopback6), ""),
    )


def _own_locator(speakers: list[Speaker]) -> str:
    """A border router passes on others' too, at a higher cost. Of several, none is guessed."""
    costs = [own for each in speakers for own in each.locators.items()]
    least = min((cost for _, cost in costs), default=0)
    nearest = {prefix for prefix, cost in costs if cost == least}
    return nearest.pop() if len(nearest) == 1 else ""


def _notes(routers: dict[str, Router], lans: list[str], findings: list[Finding]) -> Notes:
    notes = Notes()
    if names := [key for key, x in routers.items() if x.overloaded or x.overloaded_in]:
        notes.info(
            "overload-bit",
            f"Routers with the overload bit: {listed(names)}. No path leads through them, but for "
            "what they advertise to other areas.",
        )
    if names := list(compress(routers, lacking_sids(routers.values()))):
        notes.info(
            "no-node-sid",
            f"Routers with no node SID: {listed(names)}. No tunnel starts, stops or ends there.",
        )
    if lans:
        notes.info("lans", f"Each LAN of three routers or more is a node: {listed(lans)}.")
    counts, firsts = (
        Counter(x.kind for x in dict.fromkeys(findings)),
        {x.kind: x for x in findings[::-1]},
    )
    if first := firsts.get("disagreement"):
        notes.warn(
            "two-versions",
            "The database mixes outputs of different times or networks, and the newest was read. "
            f"Disagreements, which `enero inspect` lists: {counts['disagreement']}. {first.text}",
        )
    if first := firsts.get("unread"):
        notes.warn(
            "unread-lines",
            f"Lines of the database that were not understood: {counts['unread']}, such as "
            f"{first.text!r:.80}. `enero inspect` lists them.",
        )
    return notes


def _edge(link: Link, has_areas: bool) -> Edge:
    own = link.adjacency
    attributes: dict[str, object] = {
        "weight": own.metric,
        "capacity": own.bandwidth and f"{own.bandwidth!r} bps",
    }
    areas = tuple(
        (x, float(metric - own.metric)) for x, metric in link.metrics.items() if has_areas
    )
    port = Port("", own.local, own.sid, own.risks, link.lan, areas=areas)
    attributes["delay (us)"] = own.delay
    return Edge(link.source, own.neighbour, attributes, True, own.number, port, str(link.circuit))

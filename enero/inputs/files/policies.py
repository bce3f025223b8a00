"""The SR policies in a router's running configuration, or in a table, as they are written."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from enero.inputs.files.databases.terminal import has_pager, without_escapes
from enero.inputs.files.delimited import read_pairs
from enero.inputs.tables.columns import NAMES, folded
from enero.inputs.tables.detect import TOP_ROWS
from enero.support.errors import InputError
from enero.support.text import decode, read_bytes

_HOSTNAME = re.compile(
    r'^\s*(?:hostname|(?:set (?:groups \S+ )?system )?host-name) "?([^\s;"]+)', re.M
)
_PROMPT = re.compile(r"^(?:RP/\S+?:|\S+@)?([\w.-]+)[#>] ?(?:do |run )?sh", re.M)
_IS_JUNOS = re.compile(r"^set (?:protocols|system|groups|version|interfaces) |^\S.* \{$", re.M)
_COLUMNS = {
    "source": (*NAMES["source"], "headend", "head", "router"),
    "destination": (*NAMES["destination"], "endpoint", "tailend", "tail"),
    "name": ("name", "policy", "policyname", "tunnel", "lsp"),
    "weight": ("share", "weight"),
    "status": NAMES["status"],
}
_VIA = "via", "midpoint", "waypoint", "segment", "sidlist", "sids", "labels", "hops", "path"
_STATES = {"up": True, "active": True, "down": False, "inactive": False, "shutdown": False}

# Each vendor's statements. A `path` is one of a policy's candidates, of which the best is in force.
_TE = "segment-routing traffic-eng "
_FRR, _IOSXR = (
    rf"{_TE}policy (?P<key>color \d+ endpoint (?P<end>\S+))",
    rf"{_TE}policy (?P<key>(?P<name>\S+))",
)
_JUNOS = r"(?:.* )?source-routing-path (?P<key>(?P<name>\S+))"
_EXPLICIT = r"(?: explicit segment-list (?P<list>\S+)(?:.* weight (?P<weight>\d{1,10}))?| dynamic)"
_HOP = r"(?:mpls label |sid |mpls adjacency |address ipv[46] |nai prefix |nai adjacency \S+ )?"
_STATEMENTS = [
    re.compile(pattern + "(?= |$)")
    for pattern in (
        rf"{_TE}(?:segment-lists )?segment-list (?:name )?(?P<list>\S+) (?:srv6 )?"
        rf"index (?P<index>\d{{1,10}}) {_HOP}(?P<hop>\S+)",
        rf"{_FRR} name (?P<name>\S+)",
        rf"{_FRR} candidate-path preference (?P<path>\d{{1,10}}) name \S+{_EXPLICIT}",
        _FRR,
        rf"{_IOSXR} color \d+ end-point (?:ipv[46] )?(?P<end>\S+)",
        rf"{_IOSXR} candidate-paths preference (?P<path>\d{{1,10}}){_EXPLICIT}",
        rf"{_IOSXR} (?P<off>shutdown)$",
        _IOSXR,
        r"(?:.* )?segment-list (?P<list>\S+) (?P<turn>\S+) (?:label|ip-address|\S*srv6-sid) "
        r"(?P<hop>\S+)",
        rf"{_JUNOS} to (?P<end>\S+)",
        rf"{_JUNOS} (?P<primary>primary) (?P<list>\S+)(?: weight (?P<weight>\d{{1,10}}))?",
    )
]


class Policy(NamedTuple):
    name: str | None
    head_end: str
    endpoint: str
    paths: list[tuple[list[str], float]]  # names, labels or addresses, and a weight
    place: str


class Listing(NamedTuple):
    head_ends: list[str] | None  # what a configuration may call its router; None for a table
    policies: list[Policy]


@dataclass
class _Draft:
    line: int
    name: str | None = None
    end: str = ""
    is_off: bool = False
    paths: dict[int, dict[str, float]] = field(default_factory=dict)  # weights, by list


def read_policies(path: Path, encoding: str | None = None) -> Listing:
    text = decode(read_bytes(path), path, encoding).replace("\r\n", "\n")
    if has_pager(text):
        raise InputError(f"{path}: A pager has broken it up. Turn paging off, and save it again.")
    text = without_escapes(text)
    names = [*_HOSTNAME.findall(text), *_PROMPT.findall(text)]
    is_junos = bool(_IS_JUNOS.search(text))
    if not (names or is_junos or re.search("^segment-routing", text, re.M)):
        return Listing(None, _table(text, path))
    if (
        len(set(_PROMPT.findall(text))) > 1
        or len(set(re.findall(r"^hostname (\S+)", text, re.M))) > 1
    ):
        raise InputError(f"{path}: It is of several routers. Give each its own file, in a folder.")
    lines = list(enumerate(text.splitlines(), start=1))
    statements = _junos(lines, path) if is_junos else _indented(lines)
    return Listing([*names, path.stem], list(_policies(statements, path)))


def _policies(statements: Iterable[tuple[int, str]], path: Path) -> Iterator[Policy]:
    """A path that the router works out itself has no hops."""
    lists, drafts = defaultdict[str, dict[object, str]](dict), dict[str, _Draft]()
    for line, statement in statements:
        if not (found := next(filter(None, (x.match(statement) for x in _STATEMENTS)), None)):
            continue
        said = {key: value for key, value in found.groupdict().items() if value}
        if "hop" in said:
            lists[said["list"]][said.get("turn") or int(said["index"])] = said["hop"]
            continue
        draft = drafts.setdefault(said["key"], _Draft(line))
        draft.name, draft.end = said.get("name", draft.name), said.get("end", draft.end)
        draft.is_off |= "off" in said
        if "path" in said or "primary" in said:
            own, name = draft.paths.setdefault(int(said.get("path", 0)), {}), said.get("list", "")
            own[name] = float(said.get("weight", own.get(name, 1)))
    for draft in (x for x in drafts.values() if x.end and x.paths and not x.is_off):
        paths = []
        for name, weight in draft.paths[max(draft.paths)].items():
            # Junos goes by the order of its hops, and the others by their indexes.
            hops = sorted(lists[name].items(), key=lambda x: x[0] if isinstance(x[0], int) else 0)
            paths.append(([hop for _, hop in hops], weight))
        yield Policy(draft.name, "", draft.end, paths, f"{path}, line {draft.line}")


def _indented(lines: list[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """Each line after those that it is indented under, as IOS XR's `formal` has it."""
    above: list[tuple[int, str]] = []
    for number, line in lines:
        if words := line.partition("!")[0].split():
            depth = len(line) - len(line.lstrip())
            above = [*(x for x in above if x[0] < depth), (depth, " ".join(words))]
            yield number, " ".join(text for _, text in above[:12])


def _junos(lines: list[tuple[int, str]], path: Path) -> Iterator[tuple[int, str]]:
    """As `display set` has them, but for what is inactive or in a group that is not applied."""
    found, off, above = [], list[str](), list[str]()
    for number, line in lines:
        text = " ".join(line.partition("##")[0].split())
        verb, _, rest = text.partition(" ")
        if verb == "deactivate":
            off.append(f"{rest} ")
        elif verb == "set" and not above:
            found.append((number, rest))
        elif text == "}":
            above = above[:-1]
        elif text.endswith((";", "{")):
            found.append((number, " ".join([*above[:20], text := text[:-1].strip()])))
            above += [text] if line.partition("##")[0].rstrip().endswith("{") else []
    if above:
        raise InputError(f"{path}: It ends inside {above[0]!r:.60}. Save it again, whole.")
    kept = [x for x in found if "inactive:" not in x[1] and not f"{x[1]} ".startswith(tuple(off))]
    applied = {x for _, text in kept for x in text.partition("apply-groups ")[2].split()}
    for number, text in kept:
        if not text.startswith("groups ") or text.split()[1] in applied:
            yield number, text


def _table(text: str, path: Path) -> list[Policy]:
    """A row for each path. Rows of one demand and one name are the paths of one policy."""
    rows = read_pairs(text, path)
    for at, (_, cells) in enumerate(rows[:TOP_ROWS]):
        header = list(map(folded, cells))
        columns = {
            role: header.index(name)
            for role, names in _COLUMNS.items()
            for name in names[::-1]
            if name in header
        }
        stops = [column for column, name in enumerate(header) if name.startswith(_VIA)]
        if stops and columns.keys() >= {"source", "destination"}:
            whole = [column for column in stops if header[column] == "via"]
            return _listed(rows[at + 1 :], columns, whole or stops, len(header), path)
    raise InputError(
        f"{path}: This is no configuration of FRR, IOS XR or Junos, and no table with the columns "
        "source, destination and via. Give one of those."
    )


def _listed(
    rows: list[tuple[int, list[str]]],
    columns: dict[str, int],
    stops: list[int],
    width: int,
    path: Path,
) -> list[Policy]:
    policies: dict[tuple[str, ...], Policy] = {}
    for line, cells in rows:
        place, cells = f"{path}, line {line}", [x.removeprefix("'") for x in cells] + [""] * width
        if any(cells[width:]):
            raise InputError(f"{place}: It has more cells than the header. Quote the list in via.")
        said = {role: cells[column] for role, column in columns.items()}
        if (is_up := _STATES.get(said.get("status", "").casefold() or "up")) is None:
            raise InputError(f"{place}: Its status is {said['status']!r:.40}. Give up or down.")
        weight = said.get("weight", "").replace(",", ".").rstrip("% ") or "1"
        if not re.fullmatch(r"\d{1,10}(\.\d*)?", weight):
            raise InputError(f"{place}: Its weight is {weight!r:.40}. Give a number.")
        hops = [x.strip() for column in stops for x in re.split("->|[,;>|→]", cells[column])]
        if is_up:
            key = said.get("name", ""), said["source"], said["destination"]
            policy = policies.setdefault(key, Policy(key[0] or None, key[1], key[2], [], place))
            policy.paths.append(([x for x in hops if x] or [key[2]], float(weight)))
    return list(policies.values())

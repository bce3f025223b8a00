"""A plan: the changes to deploy, what they do to each link, and how good that is.

These types are also the format of a stored plan, which pydantic checks against them. A list of
tunnels that was written by hand is a plan too, with NaN for each figure.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from math import isnan, nan
from typing import TYPE_CHECKING, Annotated, Any

from annotated_types import Ge, Interval, MaxLen

from enero.model.notes import Note, notes_document, warnings_of
from enero.model.topology import UNUSABLE_METRIC
from enero.model.tunnels import MOST_MIDPOINTS
from enero.support.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 2
# A plan has format 1 unless it has one of these, a split or an adjacency segment.
KEYS_OF_FORMAT_2 = ("metric_changes", "rollout")
_OWN_NAME = re.compile(r"enero(-\w+-\d+)?")  # as an export writes it, or for short


class _Exact:
    """Keeps pydantic from taking true for 1, or "no" for false."""

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        return {**handler(source), "strict": True}


Ends = tuple[str, str]
Flag = Annotated[bool, _Exact()]
LinkNumber = Annotated[int, _Exact(), Ge(0)]  # a position among the plan's links
Metric = Annotated[int, _Exact(), Interval(gt=0, lt=UNUSABLE_METRIC)]


def _optional(default: Any, **more: Any) -> Any:
    """A field that the JSON leaves out while it has its default."""
    return field(default=default, metadata={"optional": True}, **more)


@dataclass(frozen=True)
class AdjacencySegment:
    """The shortest paths to a link's source, and then that link."""

    link: LinkNumber


@dataclass(frozen=True)
class Tunnel:
    """One path of a demand. Only the share of a split one that follows the IGP has no `via`."""

    source: str
    destination: str
    via: Annotated[tuple[str | AdjacencySegment, ...], MaxLen(MOST_MIDPOINTS)]
    volume: float = 0.0
    share: Annotated[float, _Exact(), Interval(gt=0, le=1)] = _optional(1.0)
    delay_before: float | None = _optional(None, compare=False)  # in ms, at the start
    delay_after: float | None = _optional(None, compare=False)
    name: str | None = _optional(None)  # of a deployed policy, on its router
    foreign: Flag | None = None  # deployed, and not by enero; by default, as its name shows

    def __post_init__(self) -> None:
        if self.foreign is None:
            is_foreign = self.name is not None and not _OWN_NAME.fullmatch(self.name)
            object.__setattr__(self, "foreign", is_foreign)

    @property
    def ends(self) -> Ends:
        return self.source, self.destination

    @property
    def needs_format_2(self) -> bool:
        return self.share != 1 or not all(isinstance(stop, str) for stop in self.via)


@dataclass(frozen=True)
class MetricChange:
    link: LinkNumber
    source: str
    destination: str
    before: Metric
    after: Metric
    areas: tuple[str, ...] = _optional((), compare=False)  # of the link, where there are several


@dataclass(frozen=True)
class Step:
    """One link's new metric or, where it changes no metric, all the changes to tunnels."""

    metric_changes: tuple[MetricChange, ...]
    mlu: float = nan  # once it is done; NaN where enero did not choose the order


@dataclass(frozen=True)
class LinkLoad:
    source: str
    destination: str
    capacity: float = nan
    load_before: float = nan
    load_after: float = nan


@dataclass(frozen=True)
class Changes:
    """What turns the deployed tunnels into the plan's. `change` lists the new midpoints."""

    add: tuple[Tunnel, ...] = ()
    change: tuple[Tunnel, ...] = ()
    remove: tuple[Tunnel, ...] = ()


@dataclass(frozen=True)
class Start:
    """What a plan started from."""

    tunnels: tuple[Tunnel, ...]
    metric_changes: tuple[MetricChange, ...] = ()
    liveness: Flag = _optional(False)  # whether it was made for S-BFD


@dataclass(frozen=True)
class FailureMlu:
    kind: str
    name: str
    mlu: float


@dataclass(frozen=True)
class WorstFailure:
    """`before` is the state that the plan starts from."""

    mlu_before: float
    mlu_after: float
    kind: str  # of the worst one with the plan
    name: str
    losing_before: int  # failures in which tunnels lose traffic
    losing_after: int
    lower_bound: float | None = _optional(None)  # no routing has a lower MLU in its worst failure


@dataclass(frozen=True)
class Protection:
    """The MLU after the worst failure. A target's leaves out those that no routing survives."""

    mlu_before: float
    mlu_after: float
    target: float | None = _optional(None)
    unsurvivable: tuple[FailureMlu, ...] = _optional(())  # each with its lower bound
    above_target: tuple[FailureMlu, ...] = _optional(())  # the others that the plan leaves above it


@dataclass(frozen=True)
class TradeOff:
    """The best plan that was found with so many changes."""

    changes: int
    tunnels: int  # that are added, changed or removed
    metric_changes: int
    mlu: float
    worst_failure: float


@dataclass(frozen=True)
class Estimate:
    """The plan's MLU over the matrices of estimated traffic."""

    mlu_low: float
    mlu_median: float
    mlu_high: float


@dataclass(frozen=True)
class Gain:
    """The MLU over some matrices, at the start and with a plan."""

    mean_before: float
    mean_after: float
    high_before: float  # the 95th percentile
    high_after: float
    peak_before: float
    peak_after: float


@dataclass(frozen=True)
class BackTest:
    fitted: Gain  # of this plan, on the series that it was made for
    unseen: Gain  # of plans made likewise from earlier matrices, on those that followed
    matrices: int  # that were unseen


@dataclass(frozen=True, kw_only=True)
class Plan:
    """The changes to deploy, and what they do. Its attributes are the keys of its JSON.

    `before` is IGP routing with the topology's metrics. Nodes go by their labels.
    """

    __pydantic_config__ = {"extra": "forbid"}  # a key that is passed over could change its meaning  # noqa: RUF012

    routing: str = "ecmp"
    method: str | None = None  # none in a list that was written by hand
    model: str | None = None
    mlu_before: float = nan
    mlu_after: float = nan
    lower_bound: float = nan
    tunnels: tuple[Tunnel, ...]
    links: tuple[LinkLoad, ...] = field(default=(), repr=False)
    seconds: dict[str, float] = field(default_factory=dict, compare=False)
    changes: Changes | None = None
    matrices: int = 1  # of several, each MLU, load and volume is its own peak
    protection: Protection | None = None
    metric_changes: tuple[MetricChange, ...] = ()  # from the topology's metrics
    rollout: tuple[Step, ...] = ()  # from what is deployed, if a metric is to change
    unit: float | None = _optional(None)  # the bit/s of a capacity of 1, where the inputs say
    overhead: float | None = _optional(None)  # as its traffic was read, if that option was given
    mlu_deployed: float | None = _optional(None)
    deployed: Start | None = _optional(None, repr=False)
    down: tuple[str, ...] = _optional(())
    estimate: Estimate | None = _optional(None)
    worst_failure: WorstFailure | None = _optional(None)
    back_test: BackTest | None = _optional(None)
    trade_off: tuple[TradeOff, ...] = _optional((), repr=False)
    request: dict[str, Any] = field(default_factory=dict, repr=False)  # the options that it stores
    notes: tuple[Note, ...] = ()
    place: str = field(default="from_plan", repr=False, compare=False)  # for messages; not stored

    @property
    def gap(self) -> float:
        """No plan at all can lower the MLU by more than this share of the bound."""
        return self.mlu_after / self.lower_bound - 1 if self.lower_bound else 0.0

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(warnings_of(self.notes))

    @property
    def advice(self) -> tuple[str, ...]:
        """Why a gap or an overload remains."""
        return tuple(note.text for note in self.notes if note.severity == "advice")

    @property
    def missed(self) -> tuple[str, ...]:
        """Each target that it does not meet, with the cause."""
        return tuple(note.text for note in self.notes if note.severity == "missed")

    @property
    def liveness(self) -> bool:
        return bool(self.request.get("liveness"))

    @property
    def had_liveness(self) -> bool:
        return bool(self.deployed and self.deployed.liveness)

    @property
    def removed(self) -> tuple[Tunnel, ...]:
        return self.changes.remove if self.changes else ()

    @cached_property
    def link_ends(self) -> list[Ends]:
        return [(link.source, link.destination) for link in self.links]

    @property
    def start(self) -> "Plan":
        """What it started from, as a plan of its own."""
        start, place = self.deployed or Start(()), f"{self.place}, deployed"
        parts: dict[str, Any] = {"tunnels": start.tunnels, "metric_changes": start.metric_changes}
        return Plan(routing=self.routing, links=self.links, place=place, **parts)

    def count_changes(self) -> tuple[int, int]:
        """To tunnels and to metrics, from what it started with."""
        lists = vars(self.changes).values() if self.changes else [self.tunnels]
        tunnels = {tunnel.ends for own in lists for tunnel in own}
        return len(tunnels), sum(bool(step.metric_changes) for step in self.rollout)

    def repeated_notes(self, known: Iterable[Note] = ()) -> list[Note]:
        """Its own, to show beside a review's, but for those that are known already."""
        said = set(warnings_of(known))
        return [
            replace(note.after("From the plan"), severity="warning")
            if note.severity == "missed"
            else note.after("From the plan")
            for note in self.notes
            if note.severity != "advice" and note.text not in said
        ]

    def to_dict(self) -> dict[str, Any]:
        keys = list(_stated(self).items())
        if not isnan(self.gap):
            keys.insert([key for key, _ in keys].index("tunnels"), ("gap", self.gap))
        document = {"format": FORMAT, **{k: x for k, x in keys if k not in ("notes", "place")}}
        if not any(document[key] for key in KEYS_OF_FORMAT_2):
            document = {key: document[key] for key in document if key not in KEYS_OF_FORMAT_2}
            tunnels = *self.tunnels, *self.start.tunnels
            document["format"] = 1 + any(tunnel.needs_format_2 for tunnel in tunnels)
        document |= {key: said for key in ("advice", "missed") if (said := getattr(self, key))}
        document |= notes_document(self.notes)
        return json.loads(json.dumps(document, default=_stated, allow_nan=False))

    def __str__(self) -> str:
        from enero.model.summary import plan_summary

        return plan_summary(self) if self.method else repr(self)

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=2)

    def to_frame(self, table: str = "tunnels") -> "pd.DataFrame":
        """Its `tunnels`, `links` or `metric_changes`."""
        import pandas as pd

        kinds = {"tunnels": Tunnel, "links": LinkLoad, "metric_changes": MetricChange}
        if table not in kinds:
            raise InputError(f"A plan has no table {table!r}. Use one of {', '.join(kinds)}.")
        columns = [each.name for each in fields(kinds[table])]
        return pd.DataFrame([vars(row) for row in getattr(self, table)], columns=columns)


def _stated(part: Any) -> dict[str, Any]:
    stated = {}
    for each in fields(part):
        value = getattr(part, each.name)
        is_unknown = isinstance(value, float) and isnan(value) and each.default is nan
        is_usual = "optional" in each.metadata and value == each.default
        if not (is_unknown or is_usual or (each.name == "foreign" and not value)):
            stated[each.name] = value
    return stated


def changes_between(old: tuple[Tunnel, ...], new: tuple[Tunnel, ...]) -> Changes:
    """A split demand changes as a whole."""
    before, after = (defaultdict[tuple[str, str], set](set) for _ in range(2))
    for paths, tunnels in ((before, old), (after, new)):
        for tunnel in tunnels:
            paths[tunnel.ends].add((tunnel.via, tunnel.share))
    return Changes(
        tuple(each for each in new if each.ends not in before),
        tuple(each for each in new if before.get(each.ends, after[each.ends]) != after[each.ends]),
        tuple(each for each in old if each.ends not in after),
    )


def routes_text(tunnels: Sequence[Tunnel]) -> str:
    """The paths of one demand, by their stops."""
    paths = (
        (", ".join(x if isinstance(x, str) else f"link {x.link}" for x in each.via) or "the IGP")
        + (f" ({each.share:.0%})" if each.share != 1 else "")
        for each in tunnels
    )
    return " and ".join(paths) or "the IGP"

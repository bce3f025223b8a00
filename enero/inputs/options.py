"""The options that tell the readers about a user's files, such as units and column names."""

import math
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

from enero.inputs.values.units import factor_of, rate_of
from enero.model.options import flag_of, option, options_of
from enero.model.plan import Plan
from enero.support.errors import InputError

ENDS = ("source", "destination")
LINK_ROLES = (
    "capacity",
    "reverse-capacity",
    "weight",
    "reverse-weight",
    "status",
    "bundle",
    "directed",
    "delay",
    "risk",
)
TRAFFIC_ROLES = ("volume", "time", "out", "in")
_PORT_ROLES = ("interface", "reverse-interface", "address", "reverse-address")
ROLES = (*ENDS, *LINK_ROLES, *_PORT_ROLES, *TRAFFIC_ROLES, "unit", "ignore")


@dataclass(frozen=True)
class Reading:
    """Each field is a command-line option, and a keyword of the Python calls, of the same name."""

    default_capacity: str | float | None = option(None, "For links that have none, such as 10G.")
    capacity_unit: str | None = option(None, "Of capacities that name none, such as Mbps.")
    traffic_unit: str | float | None = option(
        None, "Of volumes that name none, such as kbps or 100B/5min; or a factor."
    )
    weights: str | None = option(None, "A column, hops or inverse-capacity.")
    links: str | None = option(None, "once: each listed link runs both ways. directed: one way.")
    matrix: str | int | None = option(
        None, "Of a series, only this one (from 0), a range such as 0:24, or a time."
    )
    drop_unroutable: bool = option(False, "Leave out demands that have no path.")
    column: Mapping[str, str] | Sequence[str] | str | None = option(
        None, f"NAME=ROLE says what a column holds: {', '.join(ROLES)}.", is_repeated=True
    )
    in_service: Sequence[str] | str | None = option(
        None, "The statuses of the links that carry traffic, such as active,testing."
    )
    encoding: str | None = option(None, "Of text that is not UTF-8, such as cp1252.")
    down: Sequence[str] | str | None = option(
        None, "Take out a node, a shared-risk group or a link ('Paris - Lyon').", is_repeated=True
    )
    capacities: str | os.PathLike[str] | None = option(
        None, "A file of links, for the bandwidths that a router's database lacks."
    )
    level: str | int | None = option(
        None, "Of a router's database, only this IS-IS level or OSPF area."
    )
    igp_instance: str | None = option(
        None, "Of a router's database, this instance. By default the largest."
    )
    router_map: str | os.PathLike[str] | None = option(
        None, "A table that gives the router for each exporter, next hop or prefix."
    )
    sampling_rate: float | None = option(
        None, "Of flows that state none: 1000 for one packet in 1,000, or 1 if unsampled."
    )
    ingress_only: bool = option(False, "The flows were counted only where they enter the network.")
    percentile: float | None = option(
        None, "Make a series one matrix, with this percentile of each demand."
    )
    busy_hour: bool = option(False, "Make a series one matrix, the mean of its busiest hour.")

    overhead: float | None = option(
        None, "What headers add to the traffic, as a share. By default 0.05 under SRv6, or else 0."
    )

    @classmethod
    def taken_from(cls, options: dict[str, Any]) -> "Reading":
        """It removes its own from these keywords. One that is None has its default."""
        own = {name: options.pop(name) for name in READING_OPTIONS if name in options}
        return cls(**{name: value for name, value in own.items() if value is not None})

    def following(self, plan: Plan | None) -> "Reading":
        """The headers are the network's, so they count for any traffic that the plan meets."""
        return replace(self, overhead=plan.overhead) if plan and self.overhead is None else self

    @property
    def roles(self) -> dict[str, str]:
        """What `column` says, by the columns' names."""
        if isinstance(self.column, Mapping):
            pairs = [(str(name), "=", str(role)) for name, role in self.column.items()]
        else:
            pairs = [str(entry).rpartition("=") for entry in _listed(self.column)]
        return {
            name.strip(): re.sub("[_ ]", "-", role.strip().lower()).replace("metric", "weight")
            for name, _, role in pairs
        }

    def without(self, roles: Sequence[str]) -> "Reading":
        """The links and the traffic may each have a column of one name, with another meaning."""
        kept = {name: role for name, role in self.roles.items() if role not in roles}
        return replace(self, column=kept)

    @property
    def files(self) -> list[str]:
        return [os.fspath(path) for path in (self.capacities, self.router_map) if path]

    @property
    def statuses(self) -> list[str]:
        return [part.strip() for each in _listed(self.in_service) for part in str(each).split(",")]

    @property
    def outages(self) -> list[str]:
        return [
            " - ".join(map(str, x)) if isinstance(x, tuple | list) else str(x)
            for x in _listed(self.down)
        ]

    @property
    def weight_rule(self) -> str:
        rule = (self.weights or "").lower().replace("_", "-")
        return "inverse-capacity" if rule == "inverse" else rule

    def __post_init__(self) -> None:
        self._require(
            "default_capacity",
            _is_rate(self.default_capacity) or _is_factor(self.default_capacity),
            "a speed above zero, such as 10G, OC-192 or 10000",
        )
        self._require(
            "capacity_unit", _is_rate(self.capacity_unit), "a unit such as bps, Mbps or Gbit/s"
        )
        self._require(
            "traffic_unit",
            _is_rate(self.traffic_unit) or _is_factor(self.traffic_unit),
            "a unit such as kbps or 100B/5min, or a factor above zero",
        )
        self._require("weights", _is_text(self.weights), "a column, hops or inverse-capacity")
        self._require("links", self.links in ("once", "directed"), "once or directed")
        chosen = _is_text(self.matrix) or isinstance(self.matrix, Integral)
        self._require(
            "matrix",
            chosen and not str(self.matrix).startswith("-"),
            "a number from 0, a range such as 0:24, or a matrix's time",
        )
        self._require(
            "column",
            all(name and role in ROLES for name, role in self.roles.items()),
            f"NAME=ROLE, where the role is one of {', '.join(ROLES)}",
        )
        self._require("in_service", all(self.statuses), "statuses, such as active,testing")
        self._require("encoding", _is_encoding(self.encoding), "one such as cp1252 or latin-1")
        for name in ("capacities", "router_map"):
            self._require(name, isinstance(getattr(self, name), str | os.PathLike), "a file")
        is_sampling = isinstance(self.sampling_rate, Real) and 1 <= self.sampling_rate < math.inf
        self._require("sampling_rate", is_sampling, "1 or more, such as 1000 for one in 1,000")
        is_share = isinstance(self.percentile, Real) and 1 < float(self.percentile) <= 100
        self._require("percentile", is_share, "a number above 1 and up to 100, such as 95")
        is_overhead = isinstance(self.overhead, Real) and 0 <= self.overhead < 1
        self._require("overhead", is_overhead, "a share from 0 and below 1, such as 0.05")
        if self.percentile and self.busy_hour:
            raise InputError("--percentile and --busy-hour each make one matrix. Give only one.")

    def _require(self, field: str, good: bool, wanted: str) -> None:
        if (value := getattr(self, field)) is not None and not good:
            raise InputError(f"{flag_of(field)} is {value!r}. Give {wanted}.")


def _listed(value: object) -> Sequence[object]:
    return () if value is None else value if isinstance(value, list | tuple) else [value]


def _is_encoding(value: object) -> bool:
    try:
        return bool("a".encode(str(value)))
    except (LookupError, ValueError):
        return False


def _is_rate(value: object) -> bool:
    return 0 < (rate_of(str(value)) or 0) < math.inf


def _is_factor(value: object) -> bool:
    return 0 < (factor_of(str(value)) or 0) < math.inf


def _is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip())


AS_WRITTEN = Reading()
READING_OPTIONS = options_of(Reading, "Reading the inputs")

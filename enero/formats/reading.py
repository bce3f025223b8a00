"""What a user can tell the readers about their files."""

import math
from dataclasses import dataclass
from numbers import Integral

from enero.formats.units import factor_of, rate_of
from enero.network.errors import InputError


@dataclass(frozen=True)
class Reading:
    """Each field is a command-line option, and a keyword of the Python calls, of the same name."""

    default_capacity: str | float | None = None
    capacity_unit: str | None = None
    traffic_unit: str | float | None = None
    weights: str | None = None
    links: str | None = None
    matrix: str | int | None = None
    drop_unroutable: bool = False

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

    def _require(self, field: str, good: bool, wanted: str) -> None:
        if (value := getattr(self, field)) is not None and not good:
            raise InputError(f"--{field.replace('_', '-')} is {value!r}. Give {wanted}.")


def _is_rate(value: object) -> bool:
    return 0 < (rate_of(str(value)) or 0) < math.inf


def _is_factor(value: object) -> bool:
    return 0 < (factor_of(str(value)) or 0) < math.inf


def _is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip())


AS_WRITTEN = Reading()

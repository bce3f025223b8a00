"""What a user can tell the readers about their files."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Reading:
    """Each field is a command-line option, and a keyword of the Python calls, of the same name."""

    default_capacity: str | float | None = None
    capacity_unit: str | None = None
    traffic_unit: str | None = None
    weights: str | None = None
    links: str | None = None
    matrix: str | int | None = None
    drop_unroutable: bool = False


AS_WRITTEN = Reading()

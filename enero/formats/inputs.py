"""Whatever a caller passes as a topology or as traffic."""

import os
import sys
from pathlib import Path
from typing import Any

from enero.formats import repetita
from enero.network.errors import InputError
from enero.network.topology import Topology
from enero.network.traffic import Traffic


def as_topology(source: Any) -> Topology:
    if isinstance(source, Topology):
        return source
    if isinstance(source, str | os.PathLike):
        return repetita.read_topology(Path(source))
    if _is(source, "pandas", "DataFrame"):
        from enero.formats.frames import topology_from_frame

        return topology_from_frame(source)
    raise InputError(f"A topology cannot be a {type(source).__name__}. Give a path or a frame.")


def as_traffic(source: Any, topology: Topology) -> Traffic:
    if isinstance(source, str | os.PathLike):
        return repetita.read_traffic(Path(source), topology)
    if _is(source, "pandas", "DataFrame"):
        from enero.formats.frames import traffic_from_frame

        return traffic_from_frame(source, topology)
    raise InputError(f"Traffic cannot be a {type(source).__name__}. Give a path or a frame.")


def place_of(source: Any, otherwise: str) -> str:
    """What to call an input in a message."""
    return str(source) if isinstance(source, str | os.PathLike) else otherwise


def _is(value: Any, package: str, kind: str) -> bool:
    """Without importing the package, which would slow every command."""
    return package in sys.modules and isinstance(value, getattr(sys.modules[package], kind))

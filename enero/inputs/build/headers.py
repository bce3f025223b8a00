"""A matrix counts traffic as it enters the network. Links also carry the headers that it gets."""

from dataclasses import replace

from enero.inputs.options import Reading
from enero.model.notes import Note
from enero.model.topology import Topology
from enero.model.traffic import Series

_SRV6_BYTES, _PACKET_BYTES = 40, 800
SRV6_OVERHEAD = _SRV6_BYTES / _PACKET_BYTES


def overhead_of(topology: Topology, reading: Reading) -> float:
    return topology.is_srv6 * SRV6_OVERHEAD if reading.overhead is None else float(reading.overhead)


def with_headers(series: Series, topology: Topology, reading: Reading) -> Series:
    series = replace(series, overhead=reading.overhead)
    if not (overhead := overhead_of(topology, reading)):
        return series
    text = f"Each demand was raised by {overhead:.1%} for headers"
    if reading.overhead is None:
        text += f": SRv6's {_SRV6_BYTES} bytes, on packets of {_PACKET_BYTES}"
    notes = *series.notes, Note("overhead", "info", f"{text} (--overhead).")
    return replace(series, volumes=series.volumes * (1 + overhead), notes=notes)

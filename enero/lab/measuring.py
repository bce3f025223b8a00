"""Sends a traffic matrix as packets, and compares the counters with what enero computes."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from enero.lab.routers import Counters, Routers
from enero.model.tunnels import by_segment
from enero.routing.snapshot import Failure, Snapshot

TOLERANCE = 0.02
_BUSY = 0.5  # of the MLU. A quieter link may be off by as much as one that is just busy
_STANDARD_ERROR = TOLERANCE / 4  # that the hash of flows may cause
_FEWEST_ON_A_LINK = 4000  # so that rounding and the routers' own packets do not count
_MOST_PACKETS, _PACKETS_FOR_LOSS, _BYTES = 1_000_000, 10_000, 64


@dataclass(frozen=True, eq=False)
class Expected:
    """For one matrix, in one state."""

    state: Snapshot
    volumes: np.ndarray

    @cached_property
    def failure(self) -> Failure:
        return next(self.state.failures(self.volumes[None], [self.state.outage]))

    @cached_property
    def capacities(self) -> np.ndarray:
        return self.state.outage.capacities(self.state.topology)

    @cached_property
    def is_lost(self) -> np.ndarray:
        """[source, destination]: it has no path, or its tunnel drops it."""
        lost = np.zeros(self.volumes.shape, bool)
        for source, destination in (*self.state.cut_off(self.volumes), *self.failure.lost):
            lost[source, destination] = True
        return lost

    @cached_property
    def scales(self) -> np.ndarray:
        """[link]: the load of which its error is a share."""
        return np.maximum(self.failure.utilisation, _BUSY * self.failure.mlu) * self.capacities

    @cached_property
    def volume_of_a_packet(self) -> float:
        """Small enough for every link's count to be precise, though each flow takes one path."""
        # Each segment is hashed anew, and a broken tunnel's traffic follows the IGP.
        sent = np.maximum(self.volumes, by_segment(self.volumes, self.state.config.tunnels))
        sources, destinations = np.nonzero(sent)
        alone = np.zeros((len(sources), *sent.shape))
        alone[range(len(sources)), sources, destinations] = 1
        shares = self.state.with_tunnels({}).loads(alone)
        spread = shares * (1 - shares) @ sent[sources, destinations]
        limits = (_STANDARD_ERROR * self.scales) ** 2 / np.maximum(spread, 1e-9 * self.scales)
        return float(np.minimum(limits, self.scales / _FEWEST_ON_A_LINK).min())


@dataclass(frozen=True, eq=False)
class Measurement:
    expected: Expected
    packets: np.ndarray  # [source, destination]
    probes: np.ndarray  # those among them that stand for no traffic
    volume: float  # that any other stands for
    counters: Counters
    has_loads: bool  # or else there were only enough packets to show a loss

    @property
    def loads(self) -> np.ndarray:
        return self.counters.packets * self.volume

    @property
    def is_coarse(self) -> bool:
        return self.has_loads and self.volume > self.expected.volume_of_a_packet

    @property
    def errors(self) -> np.ndarray:
        planned = self.expected.failure.utilisation * self.expected.capacities
        return np.abs(self.loads - planned) / self.expected.scales

    @property
    def missing(self) -> np.ndarray:
        """[destination]: packets that should have arrived and did not, or else the reverse."""
        return (self.packets * ~self.expected.is_lost).sum(axis=0) - self.counters.arrived

    @property
    def agrees(self) -> bool:
        is_near = not self.has_loads or self.errors.max() <= TOLERANCE
        return bool(is_near and not self.missing.any() and not self.counters.has_changed)

    def document(self) -> dict[str, Any]:
        expected, topology = self.expected, self.expected.state.topology
        lost = int(self.packets.sum() - self.counters.arrived.sum())
        found: dict[str, Any] = {
            "packets": int(self.packets.sum()),
            "packets_lost": lost,
            "packets_lost_planned": int(self.packets[expected.is_lost].sum()),
            "lost_planned": float(expected.volumes[expected.is_lost].sum()),
            "lost_measured": max(lost - int(self.probes[expected.is_lost].sum()), 0) * self.volume,
            "wrong_at": [topology.labels[node] for node in np.flatnonzero(self.missing)],
            "routes_changed": self.counters.has_changed,
            "mlu_planned": expected.failure.mlu,
        }
        if not self.has_loads:
            return found
        measured = self.loads / expected.capacities
        links = [
            {"link": number, "source": ends[0], "destination": ends[1]}
            | {"planned": expected.failure.utilisation[at], "measured": measured[at]}
            | {"error": self.errors[at]}
            for at, number in enumerate(topology.link_numbers)
            for ends in [topology.ends(at)]
        ]
        found |= {"mlu_measured": measured.max(), "error": (error := self.errors.max())}
        found["header_bytes"] = self.counters.bytes.sum() / self.counters.packets.sum() - _BYTES
        return found | {"is_off": bool(error > TOLERANCE), "links": links}


def measure(routers: Routers, expected: Expected, has_loads: bool = True) -> Measurement:
    volumes, has_loads = expected.volumes, has_loads and expected.failure.mlu > 0
    volume = volumes.sum() / (_MOST_PACKETS if has_loads else _PACKETS_FOR_LOSS)
    volume = max(volume, expected.volume_of_a_packet) if has_loads else volume
    # Rounded up or down by chance, so that many small demands still add up on a link.
    packets = (volumes / volume + np.random.default_rng(0).random(volumes.shape)).astype(int)
    # Probes show only whether a demand arrives, in each family, however small it is.
    probes = np.where(volumes > 0, np.maximum(2 - packets, 0), 0)
    # With no BGP to withdraw its routes, a sender goes on towards a router that is cut off. Those
    # packets must be lost, but they are no load that lasts.
    stray = np.zeros_like(packets)
    if routers.network.is_srv6:
        pairs = tuple(expected.state.cut_off(volumes).T)
        stray[pairs] = packets[pairs]
    counters = routers.send(packets - stray, _BYTES)
    if (uncounted := stray + probes).any():
        counters.arrived[:] += routers.send(uncounted, _BYTES).arrived
    return Measurement(expected, packets + probes, probes, volume, counters, has_loads)

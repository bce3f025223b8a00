"""One user's network as a dataset of its own, for adaptation."""

from pathlib import Path

import numpy as np

from enero.datasets.raw import RawNetwork
from enero.datasets.splits import build_network
from enero.datasets.store import TRAINED_SPLITS, write_split
from enero.network.topology import Topology
from enero.network.traffic import Series
from enero.settings.data import DataSettings

_FEWEST, _VARIATIONS, _NOISE = 20, 100, 0.3


def write_own_splits(
    folder: Path, name: str, topology: Topology, series: Series, settings: DataSettings
) -> tuple[str, ...]:
    """Training, validation and later traffic, by time. Returns notes."""
    raw = RawNetwork.of(topology, series)
    notes: tuple[str, ...] = ()
    assert raw.series
    if (count := len(raw.series.volumes)) < _FEWEST:
        rng, given = (
            np.random.default_rng(settings.seed),
            np.arange(_VARIATIONS) * count // _VARIATIONS,
        )
        volumes = raw.series.volumes[given]
        volumes = volumes * rng.lognormal(-(_NOISE**2) / 2, _NOISE, volumes.shape)
        raw = RawNetwork(topology, Series(volumes, tuple(raw.series.times[i] for i in given)))
        notes = (
            f"With fewer than {_FEWEST} matrices, it trains and is judged on {_VARIATIONS} "
            f"variations of yours, in which each demand varies by about {_NOISE:.0%}.",
        )
    for split in TRAINED_SPLITS:
        write_split(folder / split, [build_network(settings, split, name, raw)])
    return notes

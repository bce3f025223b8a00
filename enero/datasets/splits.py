"""Builds the four splits from the settings."""

import zlib

import numpy as np

from enero.datasets.gravity import gravity_matrix
from enero.datasets.store import Network
from enero.datasets.zoo import zoo_topology
from enero.settings import DataSettings


def build_split(settings: DataSettings, split: str) -> list[Network]:
    names = getattr(settings, "train" if split == "validation" else split).topologies
    return [_network(settings, split, name) for name in names]


def _network(settings: DataSettings, split: str, name: str) -> Network:
    topology = zoo_topology(name, settings.capacities, _generator(settings.seed, name))
    rng = _generator(settings.seed, name, split)
    count = getattr(settings, split).matrices
    volumes = np.stack([gravity_matrix(topology, settings.lower_bound, rng) for _ in range(count)])
    return Network(name, topology, settings.routing, volumes, np.full(count, settings.lower_bound))


def _generator(seed: int, *names: str) -> np.random.Generator:
    """Seeded by name, so that adding a topology changes no other."""
    return np.random.default_rng([seed, *(zlib.crc32(name.encode()) for name in names)])

"""Traffic matrices: one volume for each ordered pair of nodes."""

from dataclasses import dataclass

import numpy as np

# Plans keep this note, and reports and exports look for it in plans of every release.
INVENTED = "The traffic is invented"


@dataclass(frozen=True, eq=False)
class Traffic:
    """`volumes[source, destination]`, in the unit of the capacities, with a zero diagonal."""

    volumes: np.ndarray
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Series:
    """One matrix or more, earliest first, as `volumes[matrix, source, destination]`."""

    volumes: np.ndarray
    times: tuple[str, ...]  # what the input calls each matrix, or its number from 0
    notes: tuple[str, ...] = ()
    origins: tuple[str, ...] = ()  # where the input has each matrix, if it was read

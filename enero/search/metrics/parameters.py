"""The metric search's constants, tuned on networks outside the held-out and test splits."""

from typing import NamedTuple


class MetricParameters(NamedTuple):
    # Rules
    trials: int = 16  # for each change that is added
    estimated_share: float = 0.5  # of the trials; the others are drawn round a busy link
    estimated_destinations: int = 16
    skip_chance: float = 0.3  # of passing over a good estimate, so that other changes get a turn
    same_circuit_factor: float = 0.3  # on a circuit's estimates, each time that one is tried
    stray_chance: float = 0.4  # of changing a link near the busy one in its place

    # Ruin and recreate
    max_removed: int = 3
    perturb_chance: float = 0.7  # of starting with a change that need not gain
    max_misses: int = 3  # sets of trials that gain nothing, before it stops adding
    temperature: float = 0.01  # at the start, as a share of the level
    lowest_level: float = 0.8  # times the MLU that is to be beaten

    # Rounds
    rounds: int = 24
    fresh_share: float = 0.3  # of the rounds start from no change, and the others from the best
    tunnel_share: float = 0.3  # of a round's work


DEFAULTS = MetricParameters()

"""The search's constants. They were tuned on networks outside the held-out and test splits."""

from typing import NamedTuple


class Parameters(NamedTuple):
    # Phases
    small_budget: int = 40  # within so many changes, descent finds nothing more, and is left out
    quick_opening: float = 1e5  # the work of a first, quick try, which is all that most need
    quick_descent: float = 1.5e6
    opening_budget: int = 28  # the largest moves, which are placed before descent
    opening_work: float = 2e6
    one_midpoint_share: float = 0.12  # of a phase's work, before second midpoints are allowed
    shrinking_share: float = 0.7  # of the usual work at most, however long the time limit
    shrinking_ratio: float = 1.5  # times the work that reached the goal, with no time limit
    least_shrinking: float = 1.5e5
    work_growth: float = 4.0  # from one repeat to the next, under a time limit

    # Candidates
    first_midpoints: int = 8  # the cheapest to reach, each of which is tried with every second one

    # Descent
    bulk_work: float = 8e9
    max_sharpness: float = 3000.0  # times the bound

    # Ruin
    max_removed: int = 9
    remove_from_busy: float = 0.35  # the chance that a removed tunnel is one on a busy link
    shrinking_sample: int = 24  # tunnels compared for removal when the budget shrinks

    # Recreate
    extra_added: int = 4  # tunnels that may be added beyond those removed
    demands_tried: int = 20  # priced in full for each added tunnel
    skip_chance: float = 0.4  # of passing over a demand, so that the same tunnels do not come back
    skip_growth: float = 0.05  # how fast the scan of a link's demands thins out as they get small
    perturb_chance: float = 0.25  # of starting with a move that need not gain

    # Acceptance
    sharpness: float = 60.0  # times the MLU, where a typical tunnel gains 1% of the MLU
    temperature: float = 0.2  # at the start, in typical gains

    @property
    def max_moves(self) -> int:
        """Of one ruin and recreate: the removals, a perturbation, and the additions."""
        return self.max_removed + 1 + self.max_removed + self.extra_added


DEFAULTS = Parameters()

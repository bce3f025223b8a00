"""The options of one planning job, checked."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import ClassVar

from enero.inputs.constraints import ConstraintsSource
from enero.inputs.failures import ScenariosSource
from enero.inputs.plans import PlanSource
from enero.network.tunnels import MOST_MIDPOINTS
from enero.support.errors import InputError, suggestion
from enero.support.threads import MOST_THREADS

METHODS = ("full", "policy", "search", "greedy", "steepest", "annealing", "exact", "igp")
LEARNED = ("full", "policy")
_CAN_REPLAN = ("full", "search", "exact")
_USUAL_GAP, _GAP_WITHIN_A_BUDGET = 0.005, 0.0001


@dataclass(frozen=True)
class Options:
    method: str = "full"
    max_tunnels: int | None = None
    time_limit: float | None = None
    from_plan: PlanSource | None = None
    max_changes: int | None = None
    target_mlu: float | None = None
    gap: float | None = None
    max_midpoints: int = 2
    seed: int = 0
    protect: bool = False
    constraints: ConstraintsSource | None = None
    max_metric_changes: int = 0
    asymmetric_metrics: bool = False
    effort: float = 1.0  # times the metric search's usual work
    adjacency_segments: bool = False
    max_paths: int = 1
    balance: bool = False
    threads: int = 1
    failure_target: float | None = None
    fail: str | Sequence[str] | None = None
    scenarios: ScenariosSource | None = None
    liveness: bool = False

    MOST_PATHS: ClassVar[int] = 8

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            hint = (
                suggestion(str(self.method), METHODS, 0.7) or f" Use one of {', '.join(METHODS)}."
            )
            raise InputError(f"There is no method {self.method!r}.{hint}")
        for name in ("max_tunnels", "max_changes", "seed", "max_metric_changes"):
            self._require_number(name, Integral, "a whole number, zero or more")
        for name in ("time_limit", "target_mlu", "gap", "failure_target"):
            self._require_number(name, Real, "a finite number, zero or more")
        ranges = {
            "max_midpoints": MOST_MIDPOINTS,
            "max_paths": self.MOST_PATHS,
            "threads": MOST_THREADS,
        }
        for name, most in ranges.items():
            if (value := getattr(self, name)) not in range(1, most + 1):
                raise InputError(f"{_flag(name)} is {value!r}. Give 1 to {most}.")
        for name in ("asymmetric_metrics", "adjacency_segments", "balance", "liveness"):
            if (value := getattr(self, name)) not in (True, False):
                raise InputError(f"{_flag(name)} is {value!r}. Give true or false.")
        wider = {"max_midpoints": 2, "max_paths": 1, "adjacency_segments": 0, "balance": 0}
        for name in (name for name, usual in wider.items() if getattr(self, name) > usual):
            if self.method not in ("full", "search"):
                raise InputError(
                    f"The method {self.method} cannot plan with this {_flag(name)}. "
                    "Use full or search."
                )
        if self.failure_target == 0 or (self.failure_target and self.protect):
            raise InputError("Give --failure-target an MLU above zero, and leave out --protect.")
        if not self.has_failures and (self.fail or self.scenarios is not None):
            raise InputError("--fail and --scenarios need --failure-target or --protect.")
        if self.from_plan is None and self.max_changes is not None:
            raise InputError("--max-changes counts changes to deployed tunnels. Give --from too.")
        if self.from_plan is not None and self.method not in _CAN_REPLAN:
            raise InputError(
                f"The method {self.method} cannot start from deployed tunnels. "
                f"With --from, use one of {', '.join(_CAN_REPLAN)}."
            )
        if self.max_metric_changes and self.method not in ("full", "search"):
            raise InputError(f"The method {self.method} cannot change metrics. Use full or search.")
        if self.asymmetric_metrics and not self.max_metric_changes:
            raise InputError(
                "--asymmetric-metrics says how metrics may change. Give --max-metric-changes too."
            )

    def for_matrices(self, count: int) -> "Options":
        """Only the search plans tunnels for series, failures and constraints.

        So `full` becomes it, unless there are metric changes for the guide to rank.
        """
        wanted = {
            f"{count} matrices at once (--matrix picks one)": count > 1,
            "--protect": self.protect,
            "--failure-target": self.failure_target is not None,
            "--constraints": self.constraints is not None,
        }
        needs = [name for name, is_wanted in wanted.items() if is_wanted]
        if not needs or self.method in ("search", "igp"):
            return self
        if self.method != "full":
            raise InputError(f"The method {self.method} cannot plan with {needs[0]}. Use search.")
        return self if self.max_metric_changes else replace(self, method="search")

    @property
    def has_failures(self) -> bool:
        return self.protect or self.failure_target is not None

    @property
    def overload(self) -> float:
        """The utilisation that a link should not pass."""
        return float(self.target_mlu or 1.0)

    def with_intact_goal(self) -> "Options":
        """Unless another goal is given, a failure target wants the fewest tunnels that meet it."""
        goals = self.target_mlu, self.gap, self.max_tunnels
        if self.failure_target and goals == (None, None, None):
            return replace(self, target_mlu=min(self.failure_target, 1.0))
        return self

    def goal(self, bound: float) -> float:
        """The MLU at which to stop lowering it."""
        usual = _USUAL_GAP if self.max_tunnels is None else _GAP_WITHIN_A_BUDGET
        goal = bound * (1 + (usual if self.gap is None else self.gap))
        # The margins keep rounding from deciding a plan that lies on the line.
        if self.target_mlu is not None and self.target_mlu >= bound:
            return self.target_mlu * (1 + 1e-12)
        return max(goal * (1 - 1e-9), bound * (1 + 1e-8))

    def _require_number(self, name: str, kind: type, wanted: str) -> None:
        value = getattr(self, name)
        good = isinstance(value, kind) and not isinstance(value, bool)
        if value is not None and not (good and 0 <= value < math.inf):
            raise InputError(f"{_flag(name)} is {value!r}. Give {wanted}.")


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"

"""The options of one planning job, checked."""

import math
from dataclasses import dataclass, replace
from numbers import Integral, Real

from enero.inputs.constraints import ConstraintsSource
from enero.inputs.plans import PlanSource
from enero.support.errors import InputError, suggestion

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

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            hint = (
                suggestion(str(self.method), METHODS, 0.7) or f" Use one of {', '.join(METHODS)}."
            )
            raise InputError(f"There is no method {self.method!r}.{hint}")
        for name in ("max_tunnels", "max_changes", "seed", "max_metric_changes"):
            self._require_number(name, Integral, "a whole number, zero or more")
        for name in ("time_limit", "target_mlu", "gap"):
            self._require_number(name, Real, "a finite number, zero or more")
        if self.max_midpoints not in (1, 2):
            raise InputError(f"--max-midpoints is {self.max_midpoints!r}. Give 1 or 2.")
        if self.from_plan is None and self.max_changes is not None:
            raise InputError("--max-changes counts changes to deployed tunnels. Give --from too.")
        if self.from_plan is not None and self.method not in _CAN_REPLAN:
            raise InputError(
                f"The method {self.method} cannot start from deployed tunnels. "
                f"With --from, use one of {', '.join(_CAN_REPLAN)}."
            )
        if self.max_metric_changes and self.method not in ("full", "search"):
            raise InputError(f"The method {self.method} cannot change metrics. Use full or search.")
        if self.asymmetric_metrics not in (True, False):
            raise InputError(
                f"--asymmetric-metrics is {self.asymmetric_metrics!r}. Give true or false."
            )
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
            "--constraints": self.constraints is not None,
        }
        needs = [name for name, is_wanted in wanted.items() if is_wanted]
        if not needs or self.method in ("search", "igp"):
            return self
        if self.method != "full":
            raise InputError(f"The method {self.method} cannot plan with {needs[0]}. Use search.")
        return self if self.max_metric_changes else replace(self, method="search")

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
            raise InputError(f"--{name.replace('_', '-')} is {value!r}. Give {wanted}.")

"""Plans matrix by matrix, as an operator would, and meets each plan with the next matrix."""

from typing import Any

import numpy as np

from enero.formats.inputs import as_series, as_topology, place_of
from enero.formats.plans import PlanSource, read_plan
from enero.formats.reading import AS_WRITTEN, Reading
from enero.network.errors import InputError
from enero.network.paths import PathTable
from enero.network.plan import FORMAT as PLAN_FORMAT
from enero.network.traffic import Series
from enero.planning.planner import Planner
from enero.solvers.bound import lower_bound

FORMAT = 1


def replay(
    topology: Any,
    traffic: Any,
    reading: Reading = AS_WRITTEN,
    *,
    routing: str = "ecmp",
    model: str | None = None,
    window: int = 1,
    from_plan: PlanSource | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Each plan is made for the last `window` matrices, from the tunnels of the plan before."""
    network = as_topology(topology, reading)
    series = as_series(traffic, network, reading)
    if len(series.volumes) < 2:
        raise InputError(
            f"{place_of(traffic, 'traffic')}: A replay needs two matrices or more, and this is "
            "one. Give a series."
        )
    planner, table = Planner(network, routing=routing, model=model), PathTable.of(network, routing)
    deployed = from_plan or {"format": PLAN_FORMAT, "tunnels": []}
    steps: list[dict[str, Any]] = []
    warnings = dict.fromkeys([*network.notes, *series.notes])
    for now, volumes in enumerate(series.volumes[1:], start=1):
        past = slice(max(now - window, 0), now)
        known = Series(series.volumes[past], series.times[past])
        deployed = plan = planner.optimize(known, from_plan=deployed, **options)
        assert plan.changes
        warnings |= dict.fromkeys(plan.warnings)
        steps.append(
            {
                "time": series.times[now],
                "mlu_igp": table.mlu(volumes),
                "mlu_planned": plan.mlu_after,
                "mlu_applied": table.mlu(volumes, read_plan(plan).placed(network, table.distances)),
                "lower_bound": lower_bound(network, volumes).value,
                "changes": sum(map(len, vars(plan.changes).values())),
                "tunnels": len(plan.tunnels),
            }
        )
    columns = {key: [step[key] for step in steps] for key in steps[0] if key != "time"}
    return {
        "format": FORMAT,
        "routing": routing,
        "mean": {key: float(np.mean(values)) for key, values in columns.items()},
        "peak": {key: max(values) for key, values in columns.items()},
        "steps": steps,
        "warnings": list(warnings),
    }

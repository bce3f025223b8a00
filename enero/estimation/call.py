"""From a user's files to an estimate, or to a comparison of model and counters."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from enero.estimation.causes import likely_causes, matches
from enero.estimation.comparison import Comparison
from enero.estimation.estimates import Estimator
from enero.inputs.options import Reading
from enero.inputs.plans import PlanSource, read_plan
from enero.inputs.sources import as_link_loads, as_topology, place_of
from enero.inputs.tables.columns import require_mapped
from enero.inputs.values.units import mixed_units_warning
from enero.network.paths import PathTable
from enero.network.topology import Topology
from enero.network.traffic import LinkLoads, Series
from enero.network.tunnels import Tunnels
from enero.support.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


def estimate(
    topology: Any,
    link_loads: Any,
    *,
    routing: str = "ecmp",
    from_plan: PlanSource | None = None,
    matrices: int | None = None,
    seed: int = 0,
    **reading: Any,
) -> "pd.DataFrame":
    """Matrices that fit the loads, as rows that `optimize` takes. `attrs` has the `warnings`."""
    import pandas as pd

    for name, value, least in (("matrices", matrices, 1), ("seed", seed, 0)):
        if value is not None and not (isinstance(value, int) and value >= least):
            raise InputError(f"--{name} is {value!r}. Give a whole number from {least}.")
    options = Reading(**reading)
    network = as_topology(topology, options)
    measured = as_link_loads(link_loads, network, options)
    place = place_of(link_loads, "link loads")
    require_mapped(options.roles, [*measured.headers, *network.mapped_columns], place)
    deployed, tunnels = as_deployed(network, routing, from_plan)
    estimator = Estimator.of(deployed, routing, tunnels, measured, place)
    series = estimator.several(matrices, seed)
    number, source, destination = at = np.nonzero(series.volumes)
    labels, unit = np.array(network.labels, object), network.unit
    frame = pd.DataFrame(
        {
            "estimated matrix": number,
            "source": labels[source],
            "destination": labels[destination],
            "volume (bit/s)" if unit else "volume": series.volumes[at] * (unit or 1),
        }
    )
    mlu = max(estimator.table.mlu(each, tunnels) for each in series.volumes)
    frame.attrs = {
        "warnings": [*network.notes, *series.notes, *mixed_units_warning(mlu)],
        "mlu": mlu,
    }
    return frame


def compare(
    topology: Topology,
    series: Series,
    counters: LinkLoads,
    routing: str,
    from_plan: PlanSource | None,
    notes: list[str],
) -> dict[str, Any]:
    """As `enero inspect --measured --json` has it."""
    deployed, tunnels = as_deployed(topology, routing, from_plan)
    notes += deployed.notes[len(topology.notes) :]
    comparison = Comparison.of(deployed, routing, tunnels, series, counters, notes)
    rows = comparison.rows()
    return {
        "mlu": max(row["measured"] / row["capacity"] for row in rows),
        "mismatch": comparison.mismatch(comparison.modelled),
        "matches": matches(comparison) and not counters.unknown,
        "causes": [cause._asdict() for cause in likely_causes(comparison, counters.unknown)],
        "links": rows,
    }


def as_deployed(
    topology: Topology, routing: str, plan: PlanSource | None
) -> tuple[Topology, Tunnels]:
    """The network with the plan's metrics, and the plan's tunnels."""
    if plan is None:
        return topology, {}
    stored = read_plan(plan)
    metrics, notes = stored.metrics.placed(topology, routing)
    tunnels = stored.surviving(topology, PathTable.of(topology, routing).distances)[0]
    return replace(topology.with_metrics(metrics), notes=(*topology.notes, *notes)), tunnels

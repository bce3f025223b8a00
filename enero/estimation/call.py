"""From a user's files to an estimate, or to a comparison of model and counters."""

from typing import TYPE_CHECKING, Any

import numpy as np

from enero.estimation.causes import likely_causes, matches
from enero.estimation.comparison import Comparison
from enero.estimation.estimates import Estimator
from enero.inputs.build.headers import overhead_of
from enero.inputs.options import Reading
from enero.inputs.placing import place
from enero.inputs.plans import read_plan
from enero.inputs.sources import as_link_loads, as_topology, place_of
from enero.inputs.tables.columns import require_mapped
from enero.inputs.values.units import mixed_units_warning
from enero.model.notes import Notes, notes_document
from enero.model.plan import Plan
from enero.model.request import PlanSource, Request
from enero.model.traffic import LinkLoads, Series
from enero.routing.snapshot import Snapshot
from enero.support.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


def estimate(
    topology: Any,
    link_loads: Any,
    *,
    routing: str | None = None,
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
    stored = None if from_plan is None else read_plan(from_plan)
    network = as_topology(topology, options := Reading(**reading).following(stored))
    measured = as_link_loads(link_loads, network, options)
    where, notes = place_of(link_loads, "link loads"), Notes(network.notes)
    require_mapped(options.roles, [*measured.headers, *network.mapped_columns], where)
    igp = Snapshot(network, platform=Request.of(routing=routing).platform)
    deployed = _as_deployed(igp, stored, notes)
    series = Estimator.of(deployed, measured, where).several(matrices, seed)
    number, source, destination = at = np.nonzero(series.volumes)
    labels, unit = np.array(network.labels, object), network.unit
    # The counters include the headers, which a reader of these matrices will add again.
    volumes = series.volumes[at] / (1 + overhead_of(network, options))
    frame = pd.DataFrame(
        {
            "estimated matrix": number,
            "source": labels[source],
            "destination": labels[destination],
            "volume (bit/s)" if unit else "volume": volumes * (unit or 1),
        }
    )
    mlu = deployed.mlu(series.volumes)
    frame.attrs["mlu"] = mlu
    frame.attrs.update(notes_document([*notes, *series.notes, *mixed_units_warning(mlu)]).items())
    return frame


def compare(
    igp: Snapshot, series: Series, counters: LinkLoads, plan: Plan | None, notes: Notes
) -> dict[str, Any]:
    """As `enero inspect --measured --json` has it."""
    comparison = Comparison.of(_as_deployed(igp, plan, notes), series, counters, notes)
    rows = comparison.rows()
    return {
        "mlu": max(row["measured"] / row["capacity"] for row in rows),
        "mismatch": comparison.mismatch(comparison.modelled),
        "matches": matches(comparison) and not counters.unknown,
        "causes": [cause._asdict() for cause in likely_causes(comparison, counters.unknown)],
        "links": rows,
    }


def _as_deployed(igp: Snapshot, plan: Plan | None, notes: Notes) -> Snapshot:
    if plan is None:
        return igp
    placed = place(plan, igp)
    notes += placed.notes
    return placed.snapshot

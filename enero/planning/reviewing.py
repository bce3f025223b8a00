"""Lays a stored plan on a network and its traffic, which need not be those it was made for."""

from dataclasses import replace
from typing import Any

import numpy as np

from enero.formats.inputs import as_series, as_topology
from enero.formats.plans import PlanSource, read_plan
from enero.formats.reading import AS_WRITTEN, Reading
from enero.formats.text import blaming
from enero.formats.units import mixed_units_warning
from enero.network.paths import PathTable
from enero.network.review import Review


def review_plan(
    topology: Any, traffic: Any, plan: PlanSource, reading: Reading = AS_WRITTEN
) -> Review:
    network, stored = as_topology(topology, reading), read_plan(plan)
    series, routing = as_series(traffic, network, reading), stored.routing
    with blaming(plan):
        table = PathTable.of(network, routing)
    tunnels = stored.placed(network, table.distances)
    review = Review(network, routing, table, series.volumes, tunnels, ())
    warnings = [*network.notes, *series.notes, *mixed_units_warning(review.mlu("before"))]
    warnings += stored.repeated_warnings(warnings)
    if crossing := [
        pair for pair, via in tunnels.items() if not table.spares_costed_out(pair, via)
    ]:
        source, destination = (network.labels[node] for node in crossing[0])
        warnings.append(
            f"Tunnels that cross a costed-out link: {len(crossing)}, such as that from {source!r} "
            f"to {destination!r}. Plan again with --from to move them."
        )
    planned = stored.mlu_after
    if planned is not None and not np.isclose(planned, review.mlu("after"), 1e-6, 0):
        warnings.append(
            f"The plan was made for other inputs or reading options: it promised an MLU of "
            f"{planned:.4f}, and gives {review.mlu('after'):.4f} here."
        )
    return replace(review, warnings=tuple(warnings))

"""A plan as one HTML page that needs nothing else."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from enero.network.paths import PathTable
from enero.network.traffic import INVENTED
from enero.review.drawing import WIDTH, link_halves, node_positions, readable_labels
from enero.review.review import Review
from enero.review.tables import failure_rows, link_rows, metric_rows, tunnel_rows

_BANDS = np.array([0.25, 0.5, 0.7, 0.85, 1.0])
_MOST_LABELS = 60


def report_page(review: Review, title: str, bound: float) -> str:
    topology, tables = review.topology, review.tables
    points, height, located = node_positions(topology)
    tunnels, links = tunnel_rows(review), link_rows(review)
    for row in tunnels:
        stops = row["stops"]
        row["before"] = _links(tables["before"], (stops[0], stops[-1]))
        row["after"] = _links(tables["after"], stops)
    # Far from full load, the usual bands would give every link one colour.
    mlu = review.mlu("before")
    bands = _BANDS * (1 if 0.6 <= mlu <= 3 or not mlu else float(f"{mlu / 1.3:.1g}"))
    for row, path in zip(links, link_halves(topology, points), strict=True):
        row["path"] = path
        row["bands"] = {
            when: np.searchsorted(bands, row[f"utilisation_{when}"]) for when in review.loads
        }
    short = [name if len(name) <= 22 else f"{name[:21]}…" for name in topology.labels]
    shown = readable_labels(short, points)
    environment = Environment(
        loader=PackageLoader("enero.review"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"percent": _percent, "amount": _amount}
    return environment.get_template("page.html").render(
        review=review,
        title=title,
        bound=bound,
        warnings=review.warnings,
        invented=_invented(review.warnings),
        size=(WIDTH, height),
        nodes=list(zip(topology.labels, short, shown, points.round(1).tolist(), strict=True)),
        labelled=topology.node_count <= _MOST_LABELS,
        located=located,
        bands=bands,
        tunnels=tunnels,
        metrics=metric_rows(review),
        links=links,
        failures=failure_rows(review),
    )


def _invented(warnings: Sequence[str]) -> str:
    """Which traffic is invented, if any."""
    if any(warning.startswith(INVENTED) for warning in warnings):
        return "on this page"
    return "that the plan was made for" * any(f": {INVENTED}" in warning for warning in warnings)


def _links(table: PathTable, stops: Sequence[int]) -> list[int]:
    used = (table.links[table.first[hop] : table.last[hop]] for hop in pairwise(stops))
    return np.unique(np.concatenate(list(used))).tolist()


def _percent(share: float) -> str:
    return f"{share:.1%}" if share >= 0.01 or not share else f"{100 * share:.2g}%"


def _amount(value: float) -> str:
    return f"{value:,.0f}" if value >= 1000 else f"{value:.4g}"

"""A plan as one HTML page that needs nothing else."""

from collections.abc import Sequence

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from enero.network.traffic import INVENTED
from enero.network.tunnels import paths_of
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
        earlier = paths_of((review.deployed or {}).get(row["pair"], ()))
        row["before"] = [
            x for via, _ in earlier for x in tables["deployed"].links_of(row["pair"], via)
        ]
        row["after"] = tables["after"].links_of(row["pair"], row["route"])
    for row in links if review.deployed is not None else ():  # what people compare a plan with
        row |= {
            "load_before": row["load_deployed"],
            "utilisation_before": row["utilisation_deployed"],
        }
    # Far from full load, the usual bands would give every link one colour.
    mlu = review.mlu("deployed")
    bands = _BANDS * (1 if 0.6 <= mlu <= 3 or not mlu else float(f"{mlu / 1.3:.1g}"))
    for row, path in zip(links, link_halves(topology, points), strict=True):
        row["path"] = path
        row["bands"] = {
            when: np.searchsorted(bands, row[f"utilisation_{when}"]) for when in ("before", "after")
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


def _percent(share: float) -> str:
    return f"{share:.1%}" if share >= 0.01 or not share else f"{100 * share:.2g}%"


def _amount(value: float) -> str:
    return f"{value:,.0f}" if value >= 1000 else f"{value:.4g}"

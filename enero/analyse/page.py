"""A plan as one HTML page that needs nothing else."""

from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from enero.analyse.drawing import WIDTH, link_halves, node_positions, spacing
from enero.analyse.rehearsed import Rehearsal
from enero.analyse.review import Review
from enero.analyse.summary import percent, summary
from enero.analyse.tables import (
    against_deployed,
    failure_rows,
    link_rows,
    metric_rows,
    stop_name,
    tunnel_rows,
)
from enero.analyse.timeline import timeline
from enero.analyse.verdict import assurance, objections, request_lines
from enero.export.runbook import step_changes, step_title, way_back
from enero.model.answer import Rows
from enero.model.naming import named_metrics
from enero.model.notes import warnings_of
from enero.model.plan import routes_text
from enero.model.rates import rate_text
from enero.model.tunnels import count_tunnels, paths_of
from enero.support.version import full_version

_BANDS = np.array([0.25, 0.5, 0.7, 0.85, 1.0])
_MOST_TUNNELS = 3000


class Heading(NamedTuple):
    title: str
    ticket: str | None = None
    window: str | None = None


def report_page(
    review: Review,
    steps: dict[str, Any],
    heading: Heading,
    bound: float,
    inputs: Sequence[str],
    sites: dict[str, list[int]],
    lab: Rehearsal | None,
) -> str:
    """`before` is what the plan starts from, which may be a deployed one."""
    topology, links, bands = review.topology, link_rows(review), _BANDS
    points, height, located = node_positions(topology, list(sites.values()))
    site_of = {node: name for name, nodes in sites.items() for node in nodes}
    before, after = (review.loads[when] / topology.capacities for when in ("before", "after"))
    for link, (row, path) in enumerate(zip(links, link_halves(topology, points), strict=True)):
        row |= {"load_before": review.loads["before"][link], "utilisation_before": before[link]}
        row["weights"] = [
            x.get(link, row["weight"])
            for x in (review.before.config.metrics, review.after.config.metrics)
        ]
        own = np.searchsorted(bands, [before[link], after[link]])
        row |= {"path": path, "bands": {"before": own[0], "after": own[1]}}
    tunnels, failures = tunnel_rows(review, removed=True), failure_rows(review)
    for row in failures:
        row |= against_deployed(row["failure"])
    data = {
        "size": [WIDTH, round(height)],
        "points": points.round(1).tolist(),
        "spacing": spacing(points),
        "sites": [site_of.get(node) for node in range(topology.node_count)],
        "ends": np.column_stack([topology.tails, topology.heads]).tolist(),
        "bands": bands.tolist(),
        "before": _rounded(before),
        "after": _rounded(after),
        "failures": [
            {
                "down": row["failure"].outage.links,
                "before": _differing(row["failure"].before.utilisation, before, bands[-1]),
                "after": _differing(row["failure"].after.utilisation, after, bands[-1]),
            }
            for row in failures
        ],
    }
    short = [name if len(name) <= 22 else f"{name[:21]}…" for name in topology.labels]
    environment = Environment(
        loader=PackageLoader("enero.analyse"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"percent": percent, "rate": partial(rate_text, unit=topology.unit)}
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.get_template("page.html").render(
        review=review,
        heading=heading,
        objections=objections(review, steps) + ([lab.verdict] if lab and not lab.agrees else []),
        lab=lab,
        assurance=assurance(review),
        request=request_lines(review),
        steps=[
            x | {"title": step_title(x), "changes": step_changes(x), "back": way_back(x)}
            for x in steps["steps"]
        ],
        timeline=timeline(review),
        sites=_site_rows(review, sites, points),
        date=f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
        version=full_version(),
        inputs=inputs,
        summary=summary(review),
        bound=bound,
        warnings=warnings_of([*review.notes, *review.harm()]),
        nodes=list(zip(topology.labels, short, points.round(1).tolist(), strict=True)),
        located=located,
        bands=bands,
        tunnel_count=count_tunnels(review.after.config.tunnels),
        tunnels=_with_paths(review, tunnels[:_MOST_TUNNELS]),
        left_out=len(tunnels[_MOST_TUNNELS:]),
        metrics=_metrics(review),
        links=links,
        failures=failures,
        data=data,
    )


def _with_paths(review: Review, rows: Rows) -> Rows:
    table, deployed = review.before.paths, review.before.config.tunnels
    for row in rows:
        pair, earlier = row["pair"], [via for via, _ in paths_of(deployed.get(row["pair"], ()))]
        row["before"] = [link for via in earlier for link in table.links_of(pair, via)]
        row["after"] = review.after.paths.links_of(pair, row["route"])
        if review.has_deployed:
            old, new = deployed.get(pair), review.after.config.tunnels.get(pair)
            kind = "added" if not old else "changed" if new else "removed"
            row["change"] = "kept" if old == new else kind
            paths = (", ".join(stop_name(review, x) for x in via) or "the IGP" for via in earlier)
            row["deployed_via"] = " and ".join(paths)
            if broken := review.gone.get((row["source"], row["destination"])):
                row["change"] = "changed" if new else "removed"
                row["deployed_via"] = routes_text(broken)
    return rows


def _metrics(review: Review) -> Rows:
    """Against what is deployed, so some may go back to the topology's."""
    topology = review.topology
    undone = {
        x: new
        for x, new in review.before.config.metrics.items()
        if x not in review.after.config.metrics
    }
    steps = {
        change.link: number
        for number, step in enumerate(review.plan.rollout, start=1)
        for change in step.metric_changes
    }
    rows = metric_rows(review) + [
        {**vars(change), "step": steps.get(change.link, ""), "after": change.before, "shown": link}
        for link, change in zip(undone, named_metrics(topology, undone), strict=True)
    ]
    rows = [x | {"now": review.before.config.metrics.get(x["shown"], x["before"])} for x in rows]
    return [row for row in rows if row["now"] != row["after"]]


def _rounded(values: np.ndarray) -> list[float]:
    return [float(f"{value:.4g}") for value in np.maximum(values, 0).round(9).tolist()]


def _differing(values: np.ndarray, intact: np.ndarray, full: float) -> str:
    """Links and their utilisation by turns, as text, which the page reads only when asked.

    A failure leaves most links as they are, to the last digit that is shown.
    """
    links = np.flatnonzero(np.abs(values - intact) > 5e-4 * full)
    pairs = zip(links.tolist(), _rounded(values[links]), strict=True)
    return " ".join(f"{link} {value:g}" for link, value in pairs)


def _site_rows(review: Review, sites: dict[str, list[int]], points: np.ndarray) -> Rows:
    """With a circle round its routers, and the busiest link that leaves them."""
    topology, rows = review.topology, []
    for name, nodes in sites.items():
        centre, leaving = points[nodes].mean(axis=0), np.isin(topology.tails, nodes)
        radius = np.linalg.norm(points[nodes] - centre, axis=1).max() + 6
        rows.append({"name": name, "nodes": nodes, "circle": np.append(centre, radius).round(1)})
        rows[-1]["links"] = np.flatnonzero(leaving).tolist()
        for when in ("before", "after"):
            rows[-1][when] = (review.loads[when] / topology.capacities)[leaving].max(initial=0)
    return rows

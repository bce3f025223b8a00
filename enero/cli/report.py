"""`enero report`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option, echo

from enero.cli import options
from enero.cli.output import save, show_notes
from enero.cli.reading import TopologyArgument, TrafficArgument, with_reading
from enero.cli.startup import start_kernels
from enero.formats.reading import AS_WRITTEN, Reading

_BOUND_SECONDS = 20


@with_reading
def report(
    topology: TopologyArgument,
    traffic: TrafficArgument,
    plan: options.PlanArgument,
    output: Annotated[Path, Option("--output", "-o", help="The page.")] = Path("report.html"),
    csv: Annotated[
        Path | None, Option(help="A folder for tunnels.csv, links.csv and failures.csv.")
    ] = None,
    reading: Reading = AS_WRITTEN,
) -> None:
    """Write a plan as one HTML page: maps before and after, tunnels, links and failures."""
    start_kernels()
    from enero.planning.reviewing import review_plan
    from enero.report.page import report_page
    from enero.report.tables import csv_files
    from enero.solvers.bound import checked_bound, series_bound

    review = review_plan(topology, traffic, plan, reading)
    igp_loads = review.table.series_loads(review.series)
    # The bound leaves out idle costed-out links, so any that these tunnels use count as loaded.
    loads = igp_loads + review.loads["after"][:, None] * review.topology.costed_out[:, None]
    bound = series_bound(review.topology, review.series, loads, _BOUND_SECONDS).value
    bound, doubts = checked_bound(bound, review.mlu("after"))
    review = replace(review, warnings=(*review.warnings, *doubts))
    show_notes(review.warnings)
    title = f"{Path(plan).name} on {Path(topology).name}"
    files = {output: report_page(review, title, bound).encode(errors="replace")}
    if csv:
        files |= {csv / name: data for name, data in csv_files(review).items()}
    for path, data in files.items():
        save(path, data, (topology, traffic, plan))
        echo(f"Wrote {path}")

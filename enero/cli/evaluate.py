"""`enero evaluate`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Option, echo

from enero.cli import options
from enero.cli.init import TEMPLATE
from enero.cli.options import TopologyArgument, TrafficArgument, with_reading
from enero.cli.output import printable, show_notes
from enero.inputs.options import AS_WRITTEN, Reading
from enero.support.errors import InputError, require_pipeline
from enero.support.workspace import find_workspace


@with_reading
def evaluate(
    topology: TopologyArgument,
    traffic: TrafficArgument,
    model: options.Model = None,
    matrices: Annotated[int, Option(min=1, help="Of a series, so many, evenly spaced.")] = 20,
    routing: options.Routing = "ecmp",
    as_json: options.Json = False,
    reading: Reading = AS_WRITTEN,
) -> None:
    """Score a model on your network, beside the methods that do not learn. Nothing is stored."""
    require_pipeline("enero evaluate")
    from enero.datasets.raw import RawNetwork
    from enero.datasets.splits import evenly_spaced, lower_bounds
    from enero.datasets.store import Network
    from enero.evaluation.own import own_table, score_network
    from enero.inputs.sources import as_series, as_topology
    from enero.planning.models import find_model
    from enero.settings import load_settings

    parameters = (find_workspace() or Path.cwd()) / "params.yaml"
    is_ours = parameters.is_file() and parameters.with_name("flows").is_dir()
    changes = {"data.routing": routing, "evaluate.plans.matrices": matrices}
    settings = load_settings(parameters if is_ours else TEMPLATE / "params.yaml")
    settings = settings.changed(changes, "The options")
    read = as_topology(topology, reading)
    raw = RawNetwork.of(read, as_series(traffic, read, reading))
    if not raw.series or not len(raw.series.volumes):
        raise InputError(f"{traffic}: It holds no demand, so there is nothing to score. Give some.")
    (found, origin), volumes = find_model(model), evenly_spaced(raw.series.volumes, matrices)
    network = Network(Path(topology).stem, read, routing, volumes, lower_bounds(read, volumes))
    if not found.policy.fits(network.table):
        raise InputError(f"{origin}: Its weights belong to another topology. Give another model.")
    figures = score_network(network, found, settings)
    show_notes(raw.notes)
    if as_json:
        result = {"model": origin, "matrices": len(volumes), **figures, "warnings": raw.notes}
        echo(json.dumps(result, indent=2))
        return
    error = f" ± {100 * figures['plan_gain_error']:.2f}" * (len(volumes) > 1)
    echo(
        f"Model     {printable(origin)}\nMatrices  {len(volumes)} of {len(raw.series.volumes)}\n\n"
        f"Mean gap to the lower bound:\n{own_table({printable(network.name): figures})}\n\n"
        f"The model lowers the gap of plans by {100 * figures['plan_gain']:.2f}{error} points."
    )

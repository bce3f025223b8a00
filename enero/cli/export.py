"""`enero export`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from enero.cli.output import show_notes
from enero.inputs.options import Reading
from enero.support.errors import InputError

_INVENTED = "This plan was made for invented traffic. Do not deploy it on a live network."


def export(
    plan: Annotated[Path, Argument(help="A plan, as `enero optimize -o` saved it.")],
    vendor: Annotated[str | None, Option("--to", help="frr, iosxr or junos.")] = None,
    inventory: Annotated[
        Path | None, Option(help="Loopbacks, SIDs, colours and interfaces, as YAML.")
    ] = None,
    folder: Annotated[Path | None, Option("--output", "-o", help="The folder to fill.")] = None,
    template: Annotated[
        Path | None, Option(help="Only write an inventory to fill in, to this new file.")
    ] = None,
    topology: Annotated[
        str | None, Option(help="With --template: the router's database, to fill it in from.")
    ] = None,
    capacities: Annotated[
        str | None, Option(help="With --topology: a file of links that names their interfaces.")
    ] = None,
    igp_instance: Annotated[str | None, Option(help="With --topology: the one to read.")] = None,
    level: Annotated[str | None, Option(help="With --topology: the one to read.")] = None,
) -> None:
    """Write a plan's tunnels and metric changes as router configuration, and their removal."""
    from enero.export.inventory_template import write_inventory
    from enero.inputs.plans import read_plan

    try:
        if template and not (vendor or inventory or folder):
            network = None
            if topology:
                from enero.inputs.sources import as_topology

                # No capacity matters here.
                reading = Reading(1, capacities=capacities, level=level, igp_instance=igp_instance)
                network = as_topology(topology, reading)
            write_inventory(template, read_plan(plan), network)
            task = "Fill in its blanks" if topology else "Fill it in"
            echo(f"Wrote {template}. {task}, then give it to --inventory.")
        elif vendor and inventory and folder and not (template or topology):
            _write_configuration(plan, vendor, inventory, folder)
        else:
            raise InputError(
                "Give --to, --inventory and -o together, or --template FILE alone to start "
                "an inventory, perhaps with --topology."
            )
    except OSError as error:
        place = error.filename or template or folder
        raise InputError(f"{place}: {error.strerror}. Give a place that can be written.") from None


def _write_configuration(plan: Path, vendor: str, inventory: Path, folder: Path) -> None:
    from enero.export.folder import write_folder
    from enero.export.inventory import read_inventory
    from enero.export.metrics import metric_notes, metric_settings, order_lines
    from enero.export.policies import export_notes, head_ends
    from enero.export.vendors import METRICS, REMOVALS, find_vendor
    from enero.inputs.plans import read_plan

    target, stored, routers = find_vendor(vendor), read_plan(plan), read_inventory(inventory)
    heads, settings = head_ends(stored, routers), metric_settings(stored, routers)
    if stored.tunnels:  # what is deployed can always be taken out
        target.check_srgbs(routers)
    alert, order = (
        _INVENTED * stored.has_invented_traffic,
        order_lines(stored, settings, target.suffix),
    )
    files = target.files(heads, alert) | target.metric_files(settings, order, alert)
    notes = (
        export_notes(stored, heads) + metric_notes(stored, settings) + write_folder(folder, files)
    )
    needs_caution = stored.tunnels or (settings and target.is_untried)
    show_notes([*notes, target.caution] if needs_caution else notes)
    if alert:
        echo(f"Warning: {alert}", err=True)
    if heads:
        echo(
            f"Head-ends: {len(heads)}. Policies: {sum(len(x.policies) for x in heads)}, and "
            f"{sum(len(x.retired) for x in heads)} taken out."
        )
    if settings:
        echo(f"Metrics: {len(settings)}. Follow the order in {folder / METRICS / 'order.txt'}.")
    echo(
        f"The configuration is in {folder}, and its removal in {folder / REMOVALS}."
        if files
        else "The plan has no tunnels, so there is nothing to configure."
    )

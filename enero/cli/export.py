"""`enero export`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from enero.cli.output import show_notes
from enero.support.errors import InputError

_INVENTED = "This plan was made for invented traffic. Do not deploy it on a live network."


def export(
    plan: Annotated[Path, Argument(help="A plan, as `enero optimize -o` saved it.")],
    vendor: Annotated[str | None, Option("--to", help="frr, iosxr or junos.")] = None,
    inventory: Annotated[
        Path | None, Option(help="Loopbacks, SIDs, colours and prefixes, as YAML.")
    ] = None,
    folder: Annotated[Path | None, Option("--output", "-o", help="The folder to fill.")] = None,
    template: Annotated[
        Path | None, Option(help="Only write an inventory to fill in, to this new file.")
    ] = None,
) -> None:
    """Write each head-end router's SR-TE configuration, and its removal."""
    from enero.export.folder import write_folder
    from enero.export.inventory import read_inventory
    from enero.export.inventory_template import write_blank_inventory
    from enero.export.policies import export_notes, head_ends
    from enero.export.vendors import REMOVALS, find_vendor
    from enero.inputs.plans import read_plan

    try:
        if template and not (vendor or inventory or folder):
            write_blank_inventory(template, read_plan(plan))
            echo(f"Wrote {template}. Fill it in, then give it to --inventory.")
        elif vendor and inventory and folder and not template:
            target, stored = find_vendor(vendor), read_plan(plan)
            routers = read_inventory(inventory)
            heads = head_ends(stored, routers)
            if stored.tunnels:  # what is deployed can always be taken out
                target.check_srgbs(routers)
            alert = _INVENTED * stored.has_invented_traffic
            notes = export_notes(stored, heads) + write_folder(folder, target.files(heads, alert))
            show_notes([*notes, target.caution] if stored.tunnels else notes)
            if alert:
                echo(f"Warning: {alert}", err=True)
            echo(
                f"Head-ends: {len(heads)}. Policies: {len(stored.tunnels)}, and "
                f"{len(stored.removed)} taken out.\n"
                f"The configuration is in {folder}, and its removal in {folder / REMOVALS}."
                if heads
                else "The plan has no tunnels, so there is nothing to configure."
            )
        else:
            raise InputError(
                "Give --to, --inventory and -o together, or --template FILE alone to start "
                "an inventory."
            )
    except OSError as error:
        place = error.filename or template or folder
        raise InputError(f"{place}: {error.strerror}. Give a place that can be written.") from None

"""From a plan to a folder of router configuration, an inventory to fill in, or a lab."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from enero.export.containerlab import lab_files
from enero.export.folder import write_folder, write_new_folder
from enero.export.inventory import Inventory, read_inventory
from enero.export.inventory_template import write_inventory
from enero.export.metrics import metric_notes, metric_settings, order_lines
from enero.export.policies import export_notes, needing_liveness
from enero.export.vendors import METRICS, REMOVALS, SIDS, Vendor, find_vendor
from enero.inputs.build.maintenance import with_down
from enero.inputs.options import Reading
from enero.inputs.plans import read_plan
from enero.inputs.sources import as_topology
from enero.model.answer import Answer, Rows
from enero.model.notes import Notes, has_note
from enero.model.plan import Plan
from enero.model.request import PlanSource
from enero.model.topology import Topology
from enero.support.errors import InputError

_INVENTED = "This plan was made for invented traffic. Do not deploy it on a live network."
_LAB = "containerlab"


@dataclass(frozen=True, eq=False)
class Exported(Answer):
    files: dict[Path, str]  # as they were written
    _text: str
    notes: Notes

    def rows(self) -> Rows:
        return [{"path": str(path), "text": text} for path, text in self.files.items()]

    def document(self) -> dict[str, Any]:
        return {"files": self.rows()}

    def __str__(self) -> str:
        return self._text


def export_plan(
    plan: PlanSource,
    *,
    to: str | None = None,
    inventory: Inventory | str | os.PathLike[str] | None = None,
    output: str | os.PathLike[str] | None = None,
    template: str | os.PathLike[str] | None = None,
    topology: Any = None,
    liveness: bool | None = None,
    **reading: Any,
) -> Exported:
    """Write the plan as router configuration. It takes the options of `enero export`."""
    options, has_topology = Reading(**reading), topology is not None
    if template and not (inventory or output):
        platform = find_vendor(to) if to else None
        with _writing(path := Path(template)):
            network = _network(topology, options) if has_topology else None
            write_inventory(path, read_plan(plan), network, platform)
        task = "Fill in its blanks" if has_topology else "Fill it in"
        text = f"Wrote {path}. {task}, then give it to --inventory."
        return Exported({path: path.read_text("utf-8")}, text, Notes())
    if to == _LAB:
        if not (has_topology and output) or inventory or template:
            raise InputError(
                f"--to {_LAB} takes --topology and -o, and makes up its own addresses."
            )
        return _write_lab(read_plan(plan), _network(topology, options), Path(output))
    if not (to and inventory and output) or template or has_topology:
        raise InputError(
            "Give --to, --inventory and -o together, or --template FILE alone to start "
            "an inventory, perhaps with --topology."
        )
    vendor, stored = find_vendor(to), read_plan(plan)
    liveness = sbfd_for(stored, vendor, liveness)
    routers = read_inventory(inventory)
    exported = write_configuration(stored, vendor, routers, Path(output), liveness)
    return replace(exported, notes=Notes([*stored.repeated_notes(), *exported.notes]))


def sbfd_for(plan: Plan, target: Vendor, given: bool | None) -> bool:
    """Whether to configure S-BFD. Only --no-liveness lets a tunnel that needs it go without."""
    is_declared = plan.liveness if given is None else given
    liveness = bool(is_declared and target.has_liveness)
    if not liveness and given is not False and (count := len(needing_liveness(plan))):
        remedy = "This vendor has none, so"
        if target.has_liveness:
            remedy = "If the head-ends can run it, give --liveness. Otherwise"
        raise InputError(
            f"{plan.place}: Without S-BFD, {count} of its tunnels lose their traffic when a later "
            f"segment fails. {remedy} plan again, with neither --liveness nor --intact-only."
        )
    return liveness


def write_configuration(
    plan: Plan,
    target: Vendor,
    routers: Inventory,
    folder: Path,
    liveness: bool,
    rollout: dict[Path, str] | None = None,
) -> Exported:
    """A `rollout`'s files take the place of the metrics' own order."""
    heads = target.head_ends(plan, routers, liveness)
    settings, order = metric_settings(plan, routers), Path(METRICS, "order.txt")
    for head in (x for x in heads if x.policies):  # what is deployed can always be taken out
        target.check_srgbs(head.router, routers, plan.link_ends)
    alert = _INVENTED if has_note(plan.notes, "invented-traffic") else ""
    files = target.files(heads, alert) | {path: text for _, path, text in target.groundwork(heads)}
    files |= target.metric_files(settings, order_lines(plan, settings, target.suffix), alert)
    notes = Notes(export_notes(heads, target.has_static_routes) + metric_notes(plan, settings))
    if rollout:
        files = {name: text for name, text in files.items() if name != order} | rollout
    elif any(SIDS in name.suffixes for name in files):
        notes.warn("sid-files", f"Load each file *{SIDS}{target.suffix} before any tunnel.")
    with _writing(folder):
        notes += write_folder(folder, files)
    if plan.tunnels or (settings and target.is_untried):
        notes.warn("untried", target.caution)
    is_counted = plan.overhead is not None or has_note(plan.notes, "overhead")
    if target.is_srv6 and plan.tunnels and plan.method and not is_counted:
        notes.warn(
            "no-overhead",
            "The plan counts no SRv6 header. Unless its traffic was measured with the headers, "
            "plan again with --overhead 0.05.",
        )
    if alert:
        notes.warn("invented-traffic", alert)
    policies = (
        f"Head-ends: {len(heads)}. Policies: {sum(len(x.policies) for x in heads)}, and "
        f"{sum(len(x.retired) for x in heads)} taken out."
    )
    metrics = f"Metrics: {len(settings)}. Follow the order in {folder / order}."
    lines = ([policies] if heads else []) + ([metrics] if settings else [])
    done = f"The configuration is in {folder}, and its removal in {folder / REMOVALS}."
    nothing = "The plan has no tunnels, so there is nothing to configure."
    written = {folder / name: text for name, text in files.items()}
    return Exported(written, "\n".join([*lines, done if lines else nothing]), notes)


def _network(source: Any, reading: Reading) -> Topology:
    # No capacity matters here.
    return as_topology(source, replace(reading, default_capacity=reading.default_capacity or 1))


def _write_lab(plan: Plan, network: Topology, folder: Path) -> Exported:
    files = lab_files(network if network.maintenance else with_down(network, plan.down), plan)
    with _writing(folder):
        write_new_folder(folder, files)
    text = (
        f"Routers: {network.node_count}. Start them with `containerlab deploy -t "
        f"{folder / 'enero.clab.yml'}`, and load the plan from /plan on each."
    )
    return Exported({folder / x: files[x] for x in files}, text, Notes(plan.repeated_notes()))


@contextmanager
def _writing(place: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"{error.filename or place}: {error.strerror}. Give a place that can be written."
        ) from None

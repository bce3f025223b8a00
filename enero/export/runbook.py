"""A rollout as text for the engineer who makes it: what to load, expect, check and undo."""

import unicodedata
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from enero.export.drains import drain_files
from enero.export.inventory import Inventory, Router
from enero.export.metrics import Setting, metric_settings
from enero.export.policies import HeadEnd, file_stem, taken_over
from enero.export.vendors import BACK, LIVENESS, METRICS, REMOVALS, SIDS, Vendor, is_removal
from enero.model.notes import Notes
from enero.model.plan import Changes, MetricChange, Plan, Start, Tunnel, routes_text
from enero.model.rates import rate_text
from enero.support.errors import InputError
from enero.support.text import printable

_MOST_LINKS, _MOST_TUNNELS = 6, 12
_GROUNDWORK = {LIVENESS: "answer S-BFD", SIDS: "keep labels from being popped too soon"}


class Load(NamedTuple):
    """A file, and the router that takes it."""

    router: Router
    path: Path
    interface: str = ""  # whose metric it sets


@dataclass(frozen=True)
class Target:
    """The routers that a rollout is for."""

    vendor: Vendor
    inventory: Inventory
    heads: dict[str, HeadEnd]
    settings: list[Setting]
    way_back: dict[Path, str]  # what restores the deployed tunnels, and all groundwork
    groundwork: list[Load]
    drains: dict[str, dict[Path, str]] = field(default_factory=dict)  # by what they drain

    @classmethod
    def of(cls, plan: Plan, vendor: Vendor, inventory: Inventory, liveness: bool) -> "Target":
        heads = {head.router.label: head for head in vendor.head_ends(plan, inventory, liveness)}
        # Of a policy that it takes over, enero knows only the path. That returns as enero's own.
        taken = {tunnel.ends for tunnel in taken_over(plan)}
        deployed = plan.deployed.tunnels if plan.deployed else plan.removed
        earlier = tuple(replace(x, foreign=False) if x.ends in taken else x for x in deployed)
        had = {tunnel.ends for tunnel in earlier}
        added = tuple(x for x in plan.tunnels if x.ends not in had and not x.foreign)
        now = Start(plan.tunnels, liveness=plan.liveness)
        undone = replace(plan, tunnels=earlier, changes=Changes(remove=added), deployed=now)
        restored = vendor.head_ends(undone, inventory, liveness or plan.had_liveness)
        files = vendor.files(restored)
        back = {BACK / path: text for path, text in files.items() if not is_removal(path)}
        # The deployed tunnels may have had no S-BFD, and come back with it.
        groundwork = vendor.groundwork([*restored, *heads.values()])
        first = [Load(router, path) for router, path, _ in groundwork if not is_removal(path)]
        back |= {path: text for _, path, text in groundwork}
        return cls(vendor, inventory, heads, metric_settings(plan, inventory), back, first)

    def with_drains(self, rollout: dict[str, Any], plan: Plan, notes: Notes) -> "Target":
        """One that the inventory is too short for is left to be made by hand."""
        drains, files = [x for step in rollout["steps"] for x in step["drains"]], {}
        for number, drain in enumerate(drains, start=1):
            try:
                files[drain["name"]] = drain_files(
                    number, drains, plan, self.vendor, self.inventory
                )
            except InputError as error:
                notes.warn("no-drain-file", f"No file drains {drain['name']}. {error}")
        return replace(self, drains=files)

    def loads(self, step: dict[str, Any], is_undone: bool = False) -> list[Load]:
        """The files that make a step of tunnels or metrics, or that undo it."""
        suffix = self.vendor.suffix
        if step["head_end"] is not None:
            router = self.head_end(step["head_end"]).router
            return [Load(router, Path(BACK if is_undone else "", file_stem(router) + suffix))]
        own = (each for each in self.settings if each.change in step["metric_changes"])
        folder = Path(REMOVALS, METRICS) if is_undone else Path(METRICS)
        return [Load(x.router, folder / (x.file_stem + suffix), x.interface) for x in own]

    def drain_loads(self, drain: dict[str, Any], is_undone: bool = False) -> list[Load]:
        files = self.drains.get(drain["name"], ())
        names = [x for x in files if is_removal(x) == is_undone]
        labels = [x.source for x in drain["metric_changes"]] or [drain["name"]]
        routers = self.inventory.spelt_as(labels).routers
        return [Load(routers[label], name) for name, label in zip(names, labels, strict=False)]

    def head_end(self, label: str) -> HeadEnd:
        """A plan may spell a node in another case than its topology, where that is unambiguous."""
        if label in self.heads:
            return self.heads[label]
        return next(x for own, x in self.heads.items() if _folded(own) == _folded(label))


def _folded(label: str) -> str:
    return unicodedata.normalize("NFC", label).casefold()


def runbook(rollout: dict[str, Any], target: Target | None) -> str:
    """`rollout` is as `enero rollout --json` has it."""
    lines = [f"At the start, the busiest link is at {rollout['mlu_start']:.1%}."]
    if not rollout["steps"]:
        return f"{lines[0]} The plan changes nothing.\n"
    for kind, purpose in _GROUNDWORK.items():
        if target and any(kind in load.path.suffixes for load in target.groundwork):
            lines.append(
                f"First load each file *{kind}{target.vendor.suffix} on its router. They "
                f"{purpose}, also on the way back, and move no traffic."
            )
    left = left_by_drains(rollout)
    for step in rollout["steps"]:
        lines += ["", *_changes(step, target, left), *_expected(step, rollout["unit"])]
        if target and not step["down"]:
            lines += _commands(step, target)
        lines += [f"  {'' if at else 'Back':8}{x}" for at, x in enumerate(way_back(step, target))]
    lines += ["", "Let routing converge after each step. To go back, undo them in reverse order."]
    if rollout["steps"][-1]["down"]:
        back = (x for step in rollout["steps"][::-1] for x in way_back(step, target))
        lines += ["", "After the work, this restores the state before:"]
        lines += [f"  {number}. {x}" for number, x in enumerate(back, start=1)]
    if not target:
        lines.append("Give --to and --inventory for each step's files and check commands.")
    return "\n".join(lines) + "\n"


def step_title(step: dict[str, Any]) -> str:
    if step["down"]:
        return f"take out of service {printable(', '.join(step['down']))}"
    return (
        "one link's metric"
        if step["head_end"] is None
        else f"tunnels on {printable(step['head_end'])}"
    )


def step_changes(step: dict[str, Any]) -> list[str]:
    return [*_tunnels(step), *map(_metric, step["metric_changes"]), *map(_drain, step["drains"])]


def way_back(step: dict[str, Any], target: Target | None = None) -> list[str]:
    """What undoes the step, in order."""
    if step["down"]:
        return ["Bring that back into service, and wait for its IGP adjacencies."] + [
            _drain_files(x, target, is_undone=True) or f"End the drain of {printable(x['name'])}."
            for x in step["drains"][::-1]
        ]
    if not target:
        whose = f"these demands of {printable(step['head_end'] or '')} as they were"
        return [f"Set {'the earlier metric' if step['metric_changes'] else whose}."]
    taken = target.head_end(step["head_end"]).taken_over if step["head_end"] is not None else ()
    kept = (f"It brings the path of {x} back as enero's own." for x in taken)
    return [_names(target.loads(step, is_undone=True)), *kept]


def _names(loads: list[Load]) -> str:
    return " and ".join(load.path.as_posix() for load in loads)


def _changes(step: dict[str, Any], target: Target | None, left: str) -> list[str]:
    lines = [f"Step {step['step']}: {step_title(step)}"]
    if not step["down"]:
        return lines + [
            f"  {'' if x.startswith('and ') else 'Change':8}{x}" for x in step_changes(step)
        ]
    for drain in step["drains"]:
        lines.append(f"  Drain   {_drain(drain)}")
        lines += [f"  Load    {x}" for x in [_drain_files(drain, target, is_undone=False)] if x]
    return [*lines, f"  Check   {left or 'Only its own traffic is left on it. Then take it out.'}"]


def left_by_drains(rollout: dict[str, Any]) -> str:
    """Nothing, where the drains move all transit traffic."""
    if not (volume := sum(step["undrained"] for step in rollout["steps"][-1:])):
        return ""
    return (
        f"After the drains, {rate_text(volume, rollout['unit'])} still crosses a link that goes "
        "down, and is lost until the IGP converges. To avoid that, first withdraw what draws it "
        "there, such as a default route or the attached bit."
    )


def _drain(drain: dict[str, Any]) -> str:
    how = "the highest metric" if drain["metric_changes"] else "the overload bit (OSPF: max-metric)"
    return f"{printable(drain['name'])} gets {how}; the busiest link is then at {drain['mlu']:.1%}"


def _drain_files(drain: dict[str, Any], target: Target | None, is_undone: bool) -> str:
    return _names(target.drain_loads(drain, is_undone)) if target else ""


def _tunnels(step: dict[str, Any]) -> list[str]:
    def routes(tunnels: tuple[Tunnel, ...], destination: str) -> str:
        return printable(routes_text([x for x in tunnels if x.destination == destination]))

    new, old = step["tunnels"], step["tunnels_before"]
    lines = [
        f"To {printable(end)} by {routes(new, end)}; now by {routes(old, end)}"
        for end in dict.fromkeys(each.destination for each in new + old)
    ]
    more = len(lines) - _MOST_TUNNELS
    return lines[:_MOST_TUNNELS] + [f"and {more} more"] * (more > 0)


def _metric(x: MetricChange) -> str:
    return f"{printable(x.source)} -> {printable(x.destination)} from {x.before} to {x.after}"


def _expected(step: dict[str, Any], unit: float | None) -> list[str]:
    lines = [f"  Expect  The busiest link at {step['mlu']:.1%}"]
    if step["worst_failure"] is not None:
        lines[0] += f", and at {step['worst_failure']:.1%} in the worst failure"
    for link in step["links"][:_MOST_LINKS]:
        before, after = (
            f"{rate_text(link[key], unit)} ({link[key] / link['capacity']:.0%})"
            for key in ("load_before", "load_after")
        )
        ends = f"{printable(link['source'])} -> {printable(link['destination'])}"
        lines.append(f"          {ends} from {before} to {after}")
    more = len(step["links"]) - _MOST_LINKS
    return lines + ([f"          and smaller changes on {more} more"] if more > 0 else [])


def _commands(step: dict[str, Any], target: Target) -> list[str]:
    vendor, loads = target.vendor, target.loads(step)
    if step["head_end"] is not None:
        head = target.head_end(step["head_end"])
        checks = vendor.checks(head.router, head.policies + head.retired)
    else:
        checks = [
            f"On {printable(each.router.label)}: {command}"
            for each in loads
            for command in vendor.checks(each.router, [], each.interface)
        ]
    return [f"  Load    {_names(loads)}", *(f"  Check   {x}" for x in checks)]

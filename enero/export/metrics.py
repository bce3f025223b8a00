"""A plan's metric changes as settings of interfaces, the same for every vendor."""

from collections import Counter
from dataclasses import dataclass
from math import isnan

from enero.export.inventory import Inventory, Router
from enero.export.policies import ascii_words, comment, link_key, require_ecmp, require_listed
from enero.export.values import Address
from enero.model.notes import Notes
from enero.model.plan import MetricChange, Plan
from enero.support.errors import InputError

HIGHEST_COST, _HIGHEST_NARROW_METRIC = 65_535, 63


@dataclass(frozen=True)
class Setting:
    """One direction of a link, on the router that it leaves."""

    step: int  # from 1
    change: MetricChange
    router: Router
    interface: str
    address: Address | None
    is_unlike_parallels: bool  # another link to that neighbour may be left with another metric

    @property
    def file_stem(self) -> str:
        return f"{self.step:02}-{ascii_words(self.router.label)[:40]}-link{self.change.link}"


def interface_keys(plan: Plan) -> dict[MetricChange, str]:
    """What the inventory calls each changed link."""
    changes = [change for step in plan.rollout for change in step.metric_changes]
    alike = Counter(plan.link_ends) | Counter((each.source, each.destination) for each in changes)
    return {
        each: link_key(each.destination, each.link, alike[each.source, each.destination])
        for each in changes
    }


def metric_settings(plan: Plan, inventory: Inventory) -> list[Setting]:
    keys, settings = interface_keys(plan), []
    if keys:
        require_ecmp(plan)
    sources = [change.source for change in keys]
    require_listed(sources, inventory.spelt_as(sources))
    for number, step in enumerate(plan.rollout, start=1):
        for change in step.metric_changes:
            ends, key = (change.source, change.destination), keys[change]
            after = [x.after for x in plan.metric_changes if (x.source, x.destination) == ends]
            is_alike = after in ([], [change.after] * plan.link_ends.count(ends))
            is_unlike = key != change.destination and not is_alike
            settings.append(setting := setting_of(number, change, key, inventory, is_unlike))
            _check_metric(setting.router, change, plan)
    return settings


def setting_of(
    step: int, change: MetricChange, key: str, inventory: Inventory, is_unlike_parallels: bool
) -> Setting:
    """`key` is what the inventory calls the link."""
    require_listed([change.source], inventory := inventory.spelt_as([change.source, key]))
    (router := inventory.routers[change.source]).require("igp")
    if key not in router.interfaces:
        has = f", which has {router.addresses[key]}" if key in router.addresses else ""
        raise InputError(
            f"{router.place}: Its 'interfaces' lacks {key!r}. Name the interface that leads "
            f"there{has}."
        )
    place = router.interfaces[key], router.addresses.get(key)
    return Setting(step, change, router, *place, is_unlike_parallels)


def _check_metric(router: Router, change: MetricChange, plan: Plan) -> None:
    addresses = [x for x in (router.loopback, *router.addresses.values()) if x]
    has_only_ipv6 = {address.version for address in addresses} == {6}
    if router.igp == "ospf":
        if router.metric_family == "ipv6" or has_only_ipv6:
            raise InputError(
                f"{router.place}: OSPF for IPv6 is OSPFv3, whose costs enero does not export. "
                "Correct 'igp', or plan without --max-metric-changes."
            )
        if max(change.before, change.after) > HIGHEST_COST:
            raise InputError(
                f"{router.place}: OSPF has no cost above {HIGHEST_COST}, but the plan changes "
                f"{change.before} to {change.after}. Correct 'igp', or plan with metric_range."
            )
        return
    if not router.has_wide_metrics and may_need_wide_metrics(plan):
        raise InputError(
            f"{router.place}: A new metric is above {_HIGHEST_NARROW_METRIC}, so IS-IS must use "
            "wide metrics. If it does, add 'wide_metrics: true' at the top. If not, plan with the "
            f"constraint metric_range: [1, {_HIGHEST_NARROW_METRIC}]."
        )


def require_family(router: Router) -> None:
    """Only an IPv4 node SID shows that IS-IS has an IPv4 topology, which a plan would have read."""
    has_ipv4_sid = router.sid_index is not None and router.loopback and router.loopback.version == 4
    if router.igp == "isis" and not (router.metric_family or has_ipv4_sid):
        raise InputError(
            f"{router.place}: IS-IS has a metric for each address family. Add 'metric_family: "
            "ipv4' at the top, or ipv6 if the plan's metrics are those of its IPv6 topology."
        )


def may_need_wide_metrics(plan: Plan) -> bool:
    """Whether a metric passes the narrow range, where none is known to have done so before."""
    changes = [change for step in plan.rollout for change in step.metric_changes]
    before = max((change.before for change in changes), default=0)
    return any(before <= _HIGHEST_NARROW_METRIC < change.after for change in changes)


def metric_notes(plan: Plan, settings: list[Setting]) -> Notes:
    notes = Notes()
    if settings and any(isnan(step.mlu) for step in plan.rollout):
        notes.warn(
            "order-unchecked",
            "The plan has no rollout, so the order of its metric changes is unchecked.",
        )
    exported = {each.change.link for each in settings}
    if count := sum(change.link not in exported for change in plan.metric_changes):
        notes.info(
            "metrics-stay",
            f"Metrics that an earlier plan changed, which stay and have no file: {count}.",
        )
    return notes


def order_lines(plan: Plan, settings: list[Setting], suffix: str) -> list[str]:
    lines = []
    for number, step in enumerate(plan.rollout, start=1):
        lines.append(
            f"Step {number}" + (f", MLU {step.mlu:.4f} afterwards" if not isnan(step.mlu) else "")
        )
        lines += [
            f"  {each.file_stem}{suffix}: {comment(each.change.source)} to "
            f"{comment(each.change.destination)}, {each.change.before} -> {each.change.after}"
            for each in settings
            if each.step == number
        ] or ["  The tunnels: every head-end's file in the folder above this one"]
    if any(not step.metric_changes for step in plan.rollout):
        lines += [
            "",
            "A head-end's removal takes out all of its tunnels. If an earlier plan was deployed,",
            "load that plan's file straight after it.",
        ]
    return lines

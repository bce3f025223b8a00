"""Each vendor's files, from its templates, and what it needs to know of a router."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from textwrap import wrap
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from enero.export import frr, linux, srv6, values
from enero.export.inventory import Inventory, Router
from enero.export.metrics import Setting, require_family
from enero.export.policies import HeadEnd, Policy, comment, file_stem, head_ends
from enero.export.values import NO_POLICY
from enero.model.plan import Ends, Plan
from enero.support.errors import InputError, errors_at, suggestion

REMOVALS, METRICS, DRAINS, BACK = "remove", "metrics", "drain", "back"
LIVENESS, SIDS, RUNBOOK = ".sbfd", ".sid", "rollout.txt"
SIGNATURE = "Written by enero export"

TEMPLATES = Environment(
    loader=PackageLoader("enero.export"),
    undefined=StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
)
TEMPLATES.filters["comment"] = comment
TEMPLATES.filters["stand_in"] = frr.stand_in
TEMPLATES.filters["block"] = srv6.block_of
TEMPLATES.filters["services"] = linux.services
TEMPLATES.tests["in_need_of_stand_ins"] = frr.needs_stand_ins
TEMPLATES.tests["address"] = lambda neighbor: not isinstance(neighbor, str)


class Steering(NamedTuple):
    """Of the routes of one IP version, on a head-end."""

    router: Router  # whose usual keys are that family's
    existing: str | None  # its import policy
    own: str  # the name of enero's
    version: int

    @classmethod
    def of(cls, router: Router, version: int) -> "Steering":
        existing = None if router.import_policy == NO_POLICY else router.import_policy
        return cls(router, existing, f"enero{router.suffix}", version)


@dataclass(frozen=True)
class Vendor:
    """The templates `apply` and `remove` get the lists `policies` to configure and `gone` to take
    out, the fields of their `Steering`, and `ip`. An SRv6 policy serves both families, so `steered`
    lists each. `metric` gets `router`, `interface` and `metric`; `check` gets `router`, `policies`
    and `interface`; `responder`, `sid` and `overload` get `router` and `is_removal`, and `sid` the
    router in each of its `families`."""

    name: str
    suffix: str
    remark: str  # what starts a comment
    check_head_end: Callable[[Router, list[Policy]], None]  # refuses an inventory that is short
    igp_keys: dict[str, tuple[str, ...]]  # of the inventory, that a metric needs in each IGP
    caution: str  # printed, and written at the top of each head-end's file
    removal_by_name: str = ""  # of a policy that enero did not make
    named_igps: tuple[str, ...] = ()  # whose `router` statement has an instance's name
    translates_first_label: bool = True  # into the SRGB of the next hop
    has_weights: bool = True  # for several segment lists in one policy
    has_liveness: bool = True  # S-BFD for a policy
    mixes_families: bool = True  # it resolves an IPv6 policy whose first label is IPv4's
    has_metric_families: bool = True  # in IS-IS; otherwise one metric serves every topology
    tells_parallels_apart: bool = True  # in IS-IS, and not by the order in which they came up
    label_keepers: Callable[[list[HeadEnd]], list[list[Router]]] = lambda _: []
    is_srv6: bool = False
    has_static_routes: bool = False  # to each destination's prefixes, and steers no BGP route

    @property
    def is_untried(self) -> bool:
        return self.caution == _UNTRIED

    def head_ends(self, plan: Plan, inventory: Inventory, liveness: bool = False) -> list[HeadEnd]:
        routers = srv6.for_srv6(inventory) if self.is_srv6 else inventory
        return head_ends(plan, routers, liveness and self.has_liveness, self.mixes_families)

    def check_srgbs(self, head: Router, inventory: Inventory, links: list[Ends]) -> None:
        """Without the plan's `links`, any router could be the head-end's neighbour."""
        near = {far for start, far in links if start == head.label} or inventory.routers.keys()
        routers = inventory.spelt_as(near).routers
        for other in (routers[x] for x in routers if x in near and not self.translates_first_label):
            if head.srgb and other.srgb and other.srgb.start != head.srgb.start:
                raise InputError(
                    f"{other.place}: Its SRGB starts at another label than that of {head.label!r}. "
                    f"{self.name.upper()} pushes a policy's first label unchanged, so a next hop "
                    "could read it as another router's. Give a head-end's neighbours its SRGB."
                )

    def files(self, heads: list[HeadEnd], alert: str = "") -> dict[Path, str]:
        """`alert` goes into the heading of each file that adds tunnels."""
        files = {}
        for head in heads:
            for policy in (x for x in head.policies if x.lists[1:] and not self.has_weights):
                raise InputError(
                    f"The plan splits the demand from {head.router.label!r} to "
                    f"{policy.destination.label!r}, and {self.name.upper()} takes only one segment "
                    "list for a policy. Plan without --max-paths, or export for another vendor."
                )
            name = file_stem(head.router) + self.suffix
            added = removed = ""
            for suffix in ("", "6"):
                policies, retired = (
                    [x for x in own if x.destination.suffix == suffix]
                    for own in (head.policies, head.retired)
                )
                if policies or retired:
                    self.check_head_end(router := head.router.in_family(suffix), policies)
                    removed += (removal := self._render("remove", router, [], policies or retired))
                    added += (
                        self._render("apply", router, policies, retired) if policies else removal
                    )
            lines = wrap(alert, 90) + wrap(self.caution, 90) if head.policies else []
            if removed:
                files[Path(REMOVALS, name)] = self._heading(head.router, []) + removed
            files[Path(name)] = self._heading(head.router, lines) + self._take_over(head) + added
        return files

    def _take_over(self, head: HeadEnd) -> str:
        if not head.taken_over:
            return ""
        if not self.removal_by_name:
            raise InputError(
                f"The plan takes over the policy {head.taken_over[0]!r} on {head.router.label!r}, "
                f"and {self.name.upper()} cannot remove a policy by its name. Plan without "
                "--take-over, or remove it yourself and plan from what is left."
            )
        lines = [f"{self.remark} This removes policies of yours. Save their configuration first."]
        return "\n".join([*lines, *map(self.removal_by_name.format, head.taken_over), ""])

    def groundwork(self, heads: list[HeadEnd]) -> list[tuple[Router, Path, str]]:
        """What other routers need before a tunnel leads to them, and its removal."""
        ends = [x.destination for head in heads for x in head.policies if x.has_liveness]
        # A router has one discriminator, and so one file, whatever its loopbacks.
        answering = {x.label: [x] for x in sorted(ends, key=lambda x: not x.suffix)}
        jobs = [("responder", LIVENESS, own) for own in answering.values()]
        jobs += [("sid", SIDS, own) for own in self.label_keepers(heads)]
        return [
            (
                router := own[0],
                Path(folder, file_stem(router) + kind + self.suffix),
                self._heading(router, [])
                + self._template(job).render(router=router, families=own, is_removal=bool(folder)),
            )
            for job, kind, own in jobs
            for folder in ("", REMOVALS)
        ]

    def checks(self, router: Router, policies: list[Policy], interface: str = "") -> list[str]:
        """Commands that show whether those policies, or that interface's metric, are in force."""
        template = self._template("check")
        return template.render(router=router, policies=policies, interface=interface).splitlines()

    def metric_files(
        self, settings: list[Setting], order: list[str], alert: str
    ) -> dict[Path, str]:
        """Each setting and its removal, and the order as text."""
        if not settings:
            return {}
        files = {Path(METRICS, "order.txt"): "\n".join([f"{SIGNATURE}.", _ORDER, "", *order, ""])}
        for setting in settings:
            files |= self.setting_files(setting, Path(METRICS), alert)
        return files

    def setting_files(self, setting: Setting, home: Path, alert: str) -> dict[Path, str]:
        """The setting in that folder, and its removal."""
        router, change, files = setting.router, setting.change, {}
        in_areas = [_in_area(router, area) for area in change.areas] or [router]
        in_areas[0].require(*self.igp_keys[str(router.igp)])
        if self.has_metric_families:
            require_family(router)
        if setting.is_unlike_parallels and router.igp == "isis" and not self.tells_parallels_apart:
            raise InputError(
                f"{router.place}: {self.name.upper()}'s IS-IS can mix up the metrics of parallel "
                f"links, so one to {change.destination!r} cannot get a metric of its own. Bundle "
                "them, or list them under the constraint 'keep_metric'."
            )
        for folder, now, metric, warning in (
            (home, change.before, change.after, alert),
            (REMOVALS / home, change.after, change.before, ""),
        ):
            check = f"First check that the metric towards {comment(change.destination)} is {now}."
            body = self._template("metric").render(
                router=router, in_areas=in_areas, interface=setting.interface, metric=metric
            )
            own = [f"The interface must have {setting.address}."] if setting.address else []
            heading = self._heading(router, [*wrap(warning, 90), check, *own])
            files[folder / (setting.file_stem + self.suffix)] = heading + body
        return files

    def overload_files(self, router: Router, name: Path) -> dict[Path, str]:
        """The one that keeps transit traffic off the router, and its removal."""
        router.require("igp", *["igp_instance"] * (router.igp in self.named_igps))
        template = self._template("overload")
        return {
            folder / name: self._heading(router, [])
            + template.render(router=router, is_removal=bool(folder))
            for folder in ("", REMOVALS)
        }

    def _heading(self, router: Router, lines: list[str]) -> str:
        first = f"{SIGNATURE} for {comment(router.label)}."
        return "".join(f"{self.remark} {line}\n" for line in [first, *lines])

    def _render(self, job: str, router: Router, policies: list[Policy], gone: list[Policy]) -> str:
        version = 6 if ":" in str((policies or gone)[0].destination.loopback) else 4
        own = Steering.of(router, version)
        return self._template(job).render(
            **own._asdict(),
            steered=_steered(router) if self.is_srv6 else [own],
            policies=policies,
            gone=gone,
            ip="ipv6" if version == 6 else "ip",
        )

    def _template(self, job: str) -> Template:
        return TEMPLATES.get_template(f"{self.name.removesuffix('-srv6')}.{job}.j2")


def is_removal(path: Path) -> bool:
    """Of a file within an export."""
    return path.parts[0] == REMOVALS


def _steered(router: Router) -> list[Steering]:
    """Under SRv6, each family whose import policy the inventory names."""
    both = Steering.of(router, 4), Steering.of(router.in_family("6"), 6)
    return [x for x in both if x.router.import_policy] or [both[0]]


def _in_area(router: Router, area: str) -> Router:
    """A border router's inventory can name only one of its levels or areas, so the plan decides."""
    kind, _, name = area.partition(" ")
    with errors_at(router.place):
        if router.igp != {"level": "isis", "area": "ospf"}.get(kind):
            raise InputError(f"The plan has its link in {area!r:.60}. Correct 'igp'.")
        if kind == "level":
            return replace(router, isis_level=values.number(1, 2)(name))
        return replace(router, ospf_area=values.area(name))


def _check_iosxr(router: Router, _: list[Policy]) -> None:
    router.require("import_policy", "bgp_as", "bgp_neighbors")


def _check_junos(router: Router, _: list[Policy]) -> None:
    router.require("import_policy", "bgp_neighbors")
    for neighbor in router.bgp_neighbors or ():
        if not isinstance(neighbor, str):
            raise InputError(
                f"{router.place}: Its bgp_neighbors has the address {neighbor}, but Junos reaches "
                "a neighbour through its group. Give the group's name."
            )


def _with_srv6(vendor: Vendor, *keys: str) -> Vendor:
    def check_head_end(router: Router, policies: list[Policy]) -> None:
        for family in _steered(router):
            vendor.check_head_end(family.router, policies)
        for policy in policies:
            router.require(*keys)
            policy.destination.require("loopback", "color")
            for prefix in policy.destination.prefixes:
                router.in_family("6" * (prefix.version == 6)).require("import_policy")

    srv6_form = replace(vendor, name=f"{vendor.name}-srv6", is_srv6=True, has_liveness=False)
    return replace(srv6_form, check_head_end=check_head_end)


_LINUX_NEEDS = "Each head-end needs Linux 6.1 or later, with its own compressed SID installed."
_FRR_NEEDS = "Each head-end must run pathd and staticd, on a kernel with MPLS."
_UNTRIED = "No router has run this kind of file from enero. Try it in a lab first."

_ORDER = (
    "Load the files of one step together, and let the IGP converge before the next.\n"
    f"To go back, load their namesakes in {REMOVALS}/, from the last step to the first."
)

VENDORS = {
    "frr": Vendor(
        "frr",
        ".conf",
        "!",
        frr.check_head_end,
        {"isis": ("isis_level",), "ospf": ()},
        _FRR_NEEDS,
        named_igps=("isis",),
        translates_first_label=False,
        has_weights=False,
        has_liveness=False,
        mixes_families=False,
        has_metric_families=False,
        tells_parallels_apart=False,
        label_keepers=frr.label_keepers,
    ),
    "iosxr": Vendor(
        "iosxr",
        ".cfg",
        "!",
        _check_iosxr,
        {"isis": ("igp_instance", "isis_level"), "ospf": ("igp_instance", "ospf_area")},
        _UNTRIED,
        "segment-routing\n traffic-eng\n  no policy {}\nroot",
        ("isis", "ospf"),
    ),
    "junos": Vendor(
        "junos",
        ".set",
        "#",
        _check_junos,
        {"isis": ("isis_level",), "ospf": ("ospf_area",)},
        _UNTRIED,
        "delete protocols source-packet-routing source-routing-path {}",
    ),
}
VENDORS["iosxr-srv6"] = _with_srv6(VENDORS["iosxr"], "locator_name", "loopback")
VENDORS["junos-srv6"] = _with_srv6(VENDORS["junos"], "loopback")
VENDORS["linux"] = replace(  # its IGP is FRR's
    VENDORS["frr"],
    name="linux",
    suffix=".sh",
    remark="#",
    check_head_end=linux.check_head_end,
    caution=_LINUX_NEEDS,
    translates_first_label=True,
    label_keepers=lambda _: [],
    is_srv6=True,
    has_static_routes=True,
)


def find_vendor(name: str, place: str = "--to: ") -> Vendor:
    if name not in VENDORS:
        raise InputError(
            f"{place}{name!r} is unknown. Give one of {', '.join(VENDORS)}."
            + suggestion(name, VENDORS)
        )
    return VENDORS[name]

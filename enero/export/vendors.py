"""Each vendor's files, from its templates, and what it needs to know of a router."""

from collections.abc import Callable
from dataclasses import dataclass
from ipaddress import IPv4Address
from pathlib import Path
from textwrap import wrap

from jinja2 import Environment, PackageLoader, StrictUndefined

from enero.export.inventory import Inventory, Router
from enero.export.metrics import Setting
from enero.export.policies import HeadEnd, Policy, comment, file_stem
from enero.export.values import NO_POLICY
from enero.support.errors import InputError, suggestion

REMOVALS, METRICS = "remove", "metrics"
SIGNATURE = "Written by enero export"

_TEMPLATES = Environment(
    loader=PackageLoader("enero.export"),
    undefined=StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.filters["comment"] = comment
_TEMPLATES.tests["address"] = lambda neighbor: isinstance(neighbor, IPv4Address)


@dataclass(frozen=True)
class Vendor:
    """The templates `apply` and `remove` get `router`, `existing` (its import policy, if any), and
    the lists `policies` to configure and `gone` to take out. `metric` gets `router`, `interface`
    and `metric`."""

    name: str
    suffix: str
    remark: str  # what starts a comment
    check_bgp: Callable[[Router], None]  # refuses a head-end whose inventory lacks something
    igp_keys: dict[str, tuple[str, ...]]  # of the inventory, that a metric needs in each IGP
    caution: str  # printed, and written at the top of each head-end's file
    translates_first_label: bool = True  # into the SRGB of the next hop
    has_weights: bool = True  # for several segment lists in one policy

    @property
    def is_untried(self) -> bool:
        return self.caution == _UNTRIED

    def check_srgbs(self, inventory: Inventory) -> None:
        starts = {router.srgb.start: router for router in inventory.routers.values() if router.srgb}
        if len(starts) > 1 and not self.translates_first_label:
            one, other, *_ = starts.values()
            raise InputError(
                f"{other.place}: Its SRGB starts at another label than that of {one.label!r}. FRR "
                "pushes a policy's first label unchanged, so a next hop could read it as another "
                "router's. Give every router the same SRGB."
            )

    def files(self, heads: list[HeadEnd], alert: str = "") -> dict[Path, str]:
        """`alert` goes into the heading of each file that adds tunnels."""
        files = {}
        for head in heads:
            self.check_bgp(head.router)
            for policy in (x for x in head.policies if x.lists[1:] and not self.has_weights):
                raise InputError(
                    f"The plan splits the demand from {head.router.label!r} to "
                    f"{policy.destination.label!r}, and FRR takes only one segment list for a "
                    "policy. Plan without --max-paths, or export for another vendor."
                )
            name = file_stem(head.router) + self.suffix
            removal = self._render("remove", head.router, [], head.policies or head.retired)
            files[Path(REMOVALS, name)] = removal
            files[Path(name)] = (
                self._render("apply", head.router, head.policies, head.retired, alert)
                if head.policies
                else removal
            )
        return files

    def metric_files(
        self, settings: list[Setting], order: list[str], alert: str
    ) -> dict[Path, str]:
        """Each setting and its removal, and the order as text."""
        if not settings:
            return {}
        files = {Path(METRICS, "order.txt"): "\n".join([f"{SIGNATURE}.", _ORDER, "", *order, ""])}
        for setting in settings:
            router, change = setting.router, setting.change
            router.require(*self.igp_keys[str(router.igp)])
            for folder, now, metric, warning in (
                (Path(METRICS), change.before, change.after, alert),
                (Path(REMOVALS, METRICS), change.after, change.before, ""),
            ):
                check = (
                    f"First check that the metric towards {comment(change.destination)} is {now}."
                )
                body = _TEMPLATES.get_template(f"{self.name}.metric.j2").render(
                    router=router, interface=setting.interface, metric=metric
                )
                own = [f"The interface must have {setting.address}."] * bool(setting.address)
                heading = self._heading(router, [*wrap(warning, 90), check, *own])
                files[folder / (setting.file_stem + self.suffix)] = heading + body
        return files

    def _heading(self, router: Router, lines: list[str]) -> str:
        first = f"{SIGNATURE} for {comment(router.label)}."
        return "".join(f"{self.remark} {line}\n" for line in [first, *lines])

    def _render(
        self, job: str, router: Router, policies: list[Policy], gone: list[Policy], alert: str = ""
    ) -> str:
        body = _TEMPLATES.get_template(f"{self.name}.{job}.j2").render(
            router=router,
            existing=None if router.import_policy == NO_POLICY else router.import_policy,
            policies=policies,
            gone=gone,
        )
        lines = wrap(alert, 90) + wrap(self.caution, 90) if policies else []
        return self._heading(router, lines) + body


def _check_frr(router: Router) -> None:
    router.require("import_policy")
    if router.import_policy == NO_POLICY:
        router.require("bgp_as", "bgp_neighbors")
    else:
        router.require("free_sequence")


def _check_iosxr(router: Router) -> None:
    router.require("import_policy", "bgp_as", "bgp_neighbors")


def _check_junos(router: Router) -> None:
    router.require("import_policy", "bgp_neighbors")
    for neighbor in router.bgp_neighbors or ():
        if isinstance(neighbor, IPv4Address):
            raise InputError(
                f"{router.place}: Its bgp_neighbors has the address {neighbor}, but Junos reaches "
                "a neighbour through its group. Give the group's name."
            )


_FRR_FALLBACK = (
    "While a policy is down, FRR 8.4 stops using its routes, unless its endpoint is a BGP "
    "neighbour or the next hop of an uncoloured route. Make sure of one or the other."
)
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
        _check_frr,
        {"isis": ("isis_level",), "ospf": ()},
        _FRR_FALLBACK,
        translates_first_label=False,
        has_weights=False,
    ),
    "iosxr": Vendor(
        "iosxr",
        ".cfg",
        "!",
        _check_iosxr,
        {"isis": ("igp_instance", "isis_level"), "ospf": ("igp_instance", "ospf_area")},
        _UNTRIED,
    ),
    "junos": Vendor(
        "junos",
        ".set",
        "#",
        _check_junos,
        {"isis": ("isis_level",), "ospf": ("ospf_area",)},
        _UNTRIED,
    ),
}


def find_vendor(name: str) -> Vendor:
    if name not in VENDORS:
        raise InputError(
            f"--to: {name!r} is unknown. Give one of {', '.join(VENDORS)}."
            + suggestion(name, VENDORS)
        )
    return VENDORS[name]

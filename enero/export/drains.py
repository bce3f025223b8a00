"""The files that drain a router or a link for maintenance, and those that undo it."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from enero.export.inventory import Inventory
from enero.export.metrics import HIGHEST_COST, setting_of
from enero.export.policies import ascii_words, link_key, require_listed
from enero.export.vendors import DRAINS, Vendor
from enero.model.plan import Plan
from enero.support.errors import InputError


def drain_files(
    number: int, drains: list[dict[str, Any]], plan: Plan, vendor: Vendor, inventory: Inventory
) -> dict[Path, str]:
    """For that one of a rollout's `drains`, from 1. They are as its JSON has them."""
    drain = drains[number - 1]
    if drain["kind"] == "node":
        require_listed([label := drain["name"]], inventory := inventory.spelt_as([drain["name"]]))
        name = Path(DRAINS, f"{number:02}-{ascii_words(label)[:40]}{vendor.suffix}")
        return vendor.overload_files(inventory.routers[label], name)
    files: dict[Path, str] = {}
    drained = [(x.source, x.destination) for each in drains for x in each["metric_changes"]]
    for change in drain["metric_changes"]:
        parallel = plan.link_ends.count(ends := (change.source, change.destination))
        key = link_key(change.destination, change.link, parallel)
        setting = setting_of(number, change, key, inventory, drained.count(ends) < parallel)
        router = setting.router
        if router.igp == "ospf":
            setting = replace(setting, change=replace(change, after=HIGHEST_COST))
        elif not router.has_wide_metrics:
            raise InputError(
                f"{router.place}: Only wide metrics can drain a link. Add 'wide_metrics: true'."
            )
        files |= vendor.setting_files(setting, Path(DRAINS), "")
    return files

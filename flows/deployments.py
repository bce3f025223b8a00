"""Runs the deployments of prefect.yaml in this process, with no work pool."""

import sys
from datetime import timedelta
from pathlib import Path
from typing import Any

from prefect import serve
from prefect.flows import load_flow_from_entrypoint
from prefect.schedules import Cron, Interval, RRule, Schedule
from ruamel.yaml import YAML, YAMLError


def _schedule(entry: dict[str, Any]) -> Schedule:
    options = {key: entry[key] for key in ("timezone", "active") if key in entry}
    if "interval" in entry:
        return Interval(timedelta(seconds=entry["interval"]), **options)
    return RRule(entry["rrule"], **options) if "rrule" in entry else Cron(entry["cron"], **options)


def _deployment(entry: dict[str, Any]) -> Any:
    schedules = entry.get("schedules") or filter(None, [entry.get("schedule")])
    return load_flow_from_entrypoint(entry["entrypoint"]).to_deployment(
        entry["name"], schedules=[_schedule(each) for each in schedules]
    )


if __name__ == "__main__":
    try:
        entries = YAML(typ="safe").load(Path("prefect.yaml"))["deployments"]
        deployments = [_deployment(entry) for entry in entries]
    except (KeyError, TypeError, ValueError, YAMLError) as error:
        sys.exit(
            f"Error: prefect.yaml: {error!r}. Give each deployment a name, an entrypoint, and "
            "schedules by cron, rrule or interval in seconds."
        )
    serve(*deployments)

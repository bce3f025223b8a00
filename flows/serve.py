"""Runs the deployments of prefect.yaml in this process, with no work pool."""

from datetime import timedelta
from pathlib import Path
from typing import Any

from prefect import serve
from prefect.client.schemas.objects import ConcurrencyLimitConfig
from prefect.flows import load_flow_from_entrypoint
from prefect.schedules import Cron, Interval, Schedule
from ruamel.yaml import YAML


def _schedule(entry: dict[str, Any]) -> Schedule:
    options = {key: entry[key] for key in ("timezone", "active") if key in entry}
    if "cron" in entry:
        return Cron(entry["cron"], **options)
    return Interval(timedelta(seconds=entry["interval"]), **options)


if __name__ == "__main__":
    deployments: list[Any] = [
        load_flow_from_entrypoint(entry["entrypoint"]).to_deployment(
            entry["name"],
            schedules=[_schedule(each) for each in entry["schedules"]],
            concurrency_limit=ConcurrencyLimitConfig(**entry["concurrency_limit"]),
        )
        for entry in YAML(typ="safe").load(Path("prefect.yaml"))["deployments"]
    ]
    serve(*deployments)

"""Agents or settings, each with several seeds, at equal CPU time. The best goes to the gate."""

from prefect import flow

from enero import pipeline
from flows.runner import PrefectRunner, run_name, run_stage


@flow(flow_run_name=run_name)
def compare(settings: pipeline.Settings) -> None:
    pipeline.compare(settings, PrefectRunner())


if __name__ == "__main__":
    run_stage(compare)

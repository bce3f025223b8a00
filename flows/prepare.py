"""Stage 1: topologies and traffic, as Parquet."""

from prefect import flow

from enero import pipeline
from flows.runner import PrefectRunner, run_name, run_stage


@flow(flow_run_name=run_name)
def prepare(settings: pipeline.Settings) -> None:
    pipeline.prepare(settings, PrefectRunner())


if __name__ == "__main__":
    run_stage(prepare)

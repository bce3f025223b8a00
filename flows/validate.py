"""Stage 2: bad data stops here, before it trains anything."""

from prefect import flow

from enero import pipeline
from flows.runner import PrefectRunner, run_name, run_stage


@flow(flow_run_name=run_name)
def validate(settings: pipeline.Settings) -> None:
    pipeline.validate(settings, PrefectRunner())


if __name__ == "__main__":
    run_stage(validate)

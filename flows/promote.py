"""Stage 5: register the model, and make it champion only where it is better."""

from prefect import flow

from enero import pipeline
from flows.runner import PrefectRunner, run_name, run_stage


@flow(flow_run_name=run_name)
def promote(settings: pipeline.Settings) -> None:
    pipeline.promote(settings, PrefectRunner())


if __name__ == "__main__":
    run_stage(promote)

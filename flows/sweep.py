"""A search for better settings. It prints the command that trains the winner."""

from prefect import flow

from enero import pipeline
from flows.runner import PrefectRunner, run_name, run_stage


@flow(flow_run_name=run_name)
def sweep(settings: pipeline.Settings) -> None:
    print(pipeline.sweep(settings, PrefectRunner()))


if __name__ == "__main__":
    run_stage(sweep)

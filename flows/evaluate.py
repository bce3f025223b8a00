"""Stage 4: the best checkpoint on unseen topologies, beside the methods that do not learn."""

from prefect import flow

from enero import pipeline
from flows.runner import PrefectRunner, run_name, run_stage


@flow(flow_run_name=run_name)
def evaluate(settings: pipeline.Settings) -> None:
    pipeline.evaluate(settings, PrefectRunner())


if __name__ == "__main__":
    run_stage(evaluate)

"""Stage 3: training, in chunks that each resume from the last checkpoint."""

from prefect import flow

from enero import pipeline
from flows.runner import PrefectRunner, run_name, run_stage


@flow(flow_run_name=run_name)
def train(settings: pipeline.Settings) -> None:
    pipeline.train(settings, PrefectRunner())


if __name__ == "__main__":
    run_stage(train)

"""The whole pipeline as one run. DVC decides which stages are out of date."""

import sys

from prefect import flow

from enero import pipeline
from flows.crashes import end_killed_runs
from flows.notifications import report_failure
from flows.runner import PrefectRunner, run_name, without_tracebacks


@flow(name="pipeline", flow_run_name=run_name, on_failure=[report_failure])
def repro() -> None:
    try:
        pipeline.reproduce(PrefectRunner())
    finally:
        end_killed_runs()  # a stage may have been killed alone


if __name__ == "__main__":
    if sys.argv[1:]:
        sys.exit("Error: This runs every stage, and takes no arguments. Give them to `dvc repro`.")
    without_tracebacks()
    pipeline.run_command(repro)

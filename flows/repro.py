"""The whole pipeline as one run. DVC decides which stages are out of date."""

import argparse
import logging

from prefect import flow

from enero import pipeline
from flows.crashes import end_killed_runs
from flows.notifications import report_failure
from flows.runner import PrefectRunner, run_name, without_tracebacks


@flow(name="pipeline", flow_run_name=run_name, on_failure=[report_failure])
def repro(changes: list[str] | None = None) -> None:
    try:
        pipeline.reproduce(PrefectRunner(), changes or ())
    finally:
        end_killed_runs()  # a stage may have been killed alone


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m flows.repro", description=__doc__)
    parser.add_argument(
        "-S", action="append", metavar="KEY=VALUE", help="run it as `dvc exp run -S` does"
    )
    changes = parser.parse_args().S
    without_tracebacks()
    for console in logging.getLogger().handlers:  # Prefect's page still gets every line
        console.setLevel(logging.WARNING)
    pipeline.run_command(lambda: repro(changes))

"""The pipeline's Prefect flows: the stages of `dvc.yaml`, and those that run on schedule."""

import sys

from enero import pipeline

_state = pipeline.configure()
if sys.argv[0] == "-m":  # as in `python -m flows.train`, while the package is being imported
    from flows.stage_server import start_unless_set

    start_unless_set(_state / "prefect")

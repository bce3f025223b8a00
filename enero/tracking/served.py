"""The registered model. MLflow stores this file itself, so that nothing is pickled."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from mlflow.exceptions import MlflowException
from mlflow.models import set_model
from mlflow.pyfunc import PythonModel

import enero
from enero.inputs.sources import as_topology
from enero.planning.planner import optimize
from enero.support.errors import InputError
from enero.tracking.signature import EXAMPLE, OPTIONS


class PlanningModel(PythonModel):
    def load_context(self, context: Any) -> None:
        """Compile before the server listens, since a request has only 60 seconds."""
        # Registering loads the model too, but in the installed enero, and needs no metric search.
        model = Path(context.artifacts["policy"]).resolve().parents[1]
        is_served = Path(enero.__file__).resolve().is_relative_to(model)
        self.predict(context, EXAMPLE.assign(max_metric_changes=int(is_served)))

    def predict(self, context: Any, model_input: pd.DataFrame, params: Any = None) -> pd.DataFrame:
        try:
            _require_modest(model_input)
            plans = [
                _plan(job, context.artifacts["policy"]) for job in model_input.to_dict("records")
            ]
        except InputError as error:
            raise MlflowException.invalid_parameter_value(str(error)) from None
        return pd.DataFrame({"plan": plans})


def _require_modest(jobs: pd.DataFrame) -> None:
    """Planning keeps a worker busy, so a request may ask for only so much."""
    ends = ("source", "destination")
    sizes = {
        "jobs": (len(jobs), 16),
        "links": (sum(map(len, jobs["links"])), 5000),
        "links whose metrics may change": (
            sum(
                len(job["links"])
                for job in jobs.to_dict("records")
                if _options(job).get("max_metric_changes")
            ),
            600,
        ),
        "demands": (sum(map(len, jobs["demands"])), 250_000),
        "nodes": (
            sum(len({str(row[end]) for row in rows for end in ends}) for rows in jobs["links"]),
            500,
        ),
    }
    for name, (count, most) in sizes.items():
        if count > most:
            raise InputError(
                f"The request has {count:,} {name}, past the limit of {most:,}. Send fewer, or "
                "use `enero optimize`."
            )


def _plan(job: dict[Any, Any], policy: str) -> dict[str, Any]:
    links, demands = (pd.DataFrame(list(job[key])) for key in ("links", "demands"))
    topology = as_topology(links)
    if np.ndim(nodes := job.get("nodes", 0)):
        topology = topology.in_order([str(node) for node in nodes])
    return optimize(topology, demands, model=policy, **_options(job)).to_dict() | {
        "model": "the served model"
    }


def _options(job: dict[Any, Any]) -> dict[str, Any]:
    """Where one job leaves out an option, pandas turns the others' whole numbers into floats."""
    given = {key: job[key] for key in OPTIONS if key in job and pd.isna(job[key]) is not True}
    return {
        key: int(value) if isinstance(value, float) and value.is_integer() else value
        for key, value in given.items()
    }


set_model(PlanningModel())

"""The registered model. MLflow stores this file itself, so that nothing is pickled."""

from typing import Any

import pandas as pd
from mlflow.exceptions import MlflowException
from mlflow.models import set_model
from mlflow.pyfunc import PythonModel

from enero.network.errors import InputError
from enero.planning.planner import optimize


class PlanningModel(PythonModel):
    def predict(self, context: Any, model_input: pd.DataFrame, params: Any = None) -> pd.DataFrame:
        try:
            plans = [
                _plan(job, context.artifacts["policy"]) for job in model_input.to_dict("records")
            ]
        except InputError as error:
            raise MlflowException.invalid_parameter_value(str(error)) from None
        return pd.DataFrame({"plan": plans})


def _plan(job: dict[Any, Any], policy: str) -> dict[str, Any]:
    links, demands = (pd.DataFrame(list(job[key])) for key in ("links", "demands"))
    return optimize(links, demands, model=policy).to_dict() | {"model": "the served model"}


set_model(PlanningModel())

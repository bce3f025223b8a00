"""The registered model. MLflow stores this file itself, so that nothing is pickled."""

from typing import Any

import pandas as pd
from mlflow.models import set_model
from mlflow.pyfunc import PythonModel

from enero.planning.planner import optimize


class PlanningModel(PythonModel):
    def predict(self, context: Any, model_input: pd.DataFrame, params: Any = None) -> pd.DataFrame:
        plans = [
            optimize(
                pd.DataFrame(list(job["links"])),
                pd.DataFrame(list(job["demands"])),
                model=context.artifacts["policy"],
            ).to_dict()
            for job in model_input.to_dict("records")
        ]
        return pd.DataFrame({"plan": plans})


set_model(PlanningModel())

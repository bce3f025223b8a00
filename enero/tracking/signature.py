"""What the served model takes and returns, with an example."""

import pandas as pd
from mlflow.models import ModelSignature
from mlflow.types.schema import AnyType, Array, ColSpec, Object, Property, Schema


def _rows(name: str, *required: str, optional: tuple[str, ...] = ()) -> ColSpec:
    # MLflow's `double` refuses the JSON number 10, so enero checks the values itself.
    fields = [Property(key, AnyType(), key in required) for key in required + optional]
    return ColSpec(Array(Object(fields)), name)


OPTIONS = ("max_tunnels", "max_metric_changes", "asymmetric_metrics")
SIGNATURE = ModelSignature(
    inputs=Schema(
        [
            _rows("links", "source", "destination", "capacity", optional=("weight",)),
            _rows("demands", "source", "destination", "volume"),
            ColSpec(Array(AnyType()), "nodes", required=False),
            *(ColSpec(AnyType(), name, required=False) for name in OPTIONS),
        ]
    ),
    outputs=Schema([ColSpec(AnyType(), "plan")]),
)

_LINKS = [
    {"source": source, "destination": destination, "capacity": capacity, "weight": 1}
    for ends, capacity in ((("a", "b"), 5), (("b", "c"), 10), (("a", "c"), 10))
    for source, destination in (ends, ends[::-1])
]
EXAMPLE = pd.DataFrame(
    {"links": [_LINKS], "demands": [[{"source": "a", "destination": "b", "volume": 6}]]}
)

"""What the registered model takes and returns: one row a planning job."""

import pandas as pd
from mlflow.models import ModelSignature
from mlflow.types.schema import AnyType, Array, ColSpec, DataType, Object, Property, Schema

_ENDS = [Property("source", DataType.string), Property("destination", DataType.string)]
_LINK = Object(
    [*_ENDS, Property("capacity", DataType.double), Property("weight", DataType.double, False)]
)
_DEMAND = Object([*_ENDS, Property("volume", DataType.double)])

SIGNATURE = ModelSignature(
    inputs=Schema([ColSpec(Array(_LINK), "links"), ColSpec(Array(_DEMAND), "demands")]),
    outputs=Schema([ColSpec(AnyType(), "plan")]),
)

EXAMPLE = pd.DataFrame(
    {
        "links": [
            [
                {"source": source, "destination": destination, "capacity": 10.0, "weight": 1.0}
                for source, destination in ("ab", "ba", "bc", "cb", "ac", "ca")
            ]
        ],
        "demands": [[{"source": "a", "destination": "b", "volume": 8.0}]],
    }
)

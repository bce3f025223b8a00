"""MLflow: runs, the registry and the served model."""

from enero.workspace import silence_telemetry

silence_telemetry()

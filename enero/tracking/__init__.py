"""MLflow: runs, the registry and the served model."""

from enero.support.workspace import hide_credentials, silence_telemetry

silence_telemetry()
hide_credentials()

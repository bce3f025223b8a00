"""MLflow: runs, the registry and the served model."""

from enero.credentials import hide_credentials
from enero.workspace import silence_telemetry

silence_telemetry()
hide_credentials()

"""The pipeline's Prefect flows, one for each stage of `dvc.yaml`."""

from enero.workspace import configure_pipeline

configure_pipeline()

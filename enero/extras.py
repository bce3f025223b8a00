"""Planning needs few packages; the others come as extras."""

from importlib.util import find_spec

from enero.network.errors import InputError


def require_pipeline(purpose: str) -> None:
    require_extra(purpose, "pipeline", "mlflow", "prefect", "dvc")


def require_extra(purpose: str, extra: str, *packages: str) -> None:
    for package in packages:
        if find_spec(package) is None:
            raise InputError(
                f"{purpose} needs {package}, which is not installed. "
                f"Install enero again with the extra [{extra}], as in: pip install '.[{extra}]'"
            )

"""Planning needs few packages; the pipeline's come as an extra."""

from importlib.util import find_spec

from enero.network.errors import InputError


def require_pipeline(purpose: str) -> None:
    for package in ("mlflow", "prefect", "dvc"):
        if find_spec(package) is None:
            raise InputError(
                f"{purpose} needs {package}, which is not installed. "
                "Install enero again with the extra [pipeline], as in: pip install '.[pipeline]'"
            )

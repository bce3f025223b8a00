"""A lock in the registry itself, so that it holds across machines.

MLflow has no transactions, but only one caller can create a registered model of a given name. The
holder keeps touching it, and one that has gone quiet is taken for dead.
"""

import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

SUFFIX = "~lock"  # no model's name can end so
QUIET_SECONDS, _BEAT_SECONDS = 30.0, 3.0
_PURPOSE = "Held while enero changes the model of this name. It removes itself."


@contextmanager
def model_lock(client: MlflowClient, model: str) -> Iterator[Callable[[], bool]]:
    """Gives a test of whether it is still held."""
    name, holder, done = model + SUFFIX, {"holder": uuid.uuid4().hex}, threading.Event()
    _acquire(client, name, holder)

    def is_held() -> bool:
        return any(
            lock.tags == holder for lock in client.search_registered_models(f"name = '{name}'")
        )

    def beat() -> None:
        while not done.wait(_BEAT_SECONDS):
            with suppress(MlflowException):
                client.update_registered_model(name, _PURPOSE)

    heart = threading.Thread(target=beat, daemon=True)
    heart.start()
    try:
        yield is_held
    finally:
        done.set()
        heart.join()
        with suppress(MlflowException):
            if is_held():
                client.delete_registered_model(name)


def _acquire(client: MlflowClient, name: str, holder: dict[str, str]) -> None:
    last_beat, heard = None, time.monotonic()  # by our own clock, as the machines' may differ
    while True:
        with _passing_over("RESOURCE_ALREADY_EXISTS"):
            client.create_registered_model(name, holder, _PURPOSE)
            return
        time.sleep(0.5)
        with _passing_over("RESOURCE_DOES_NOT_EXIST"):  # it may have been released meanwhile
            beat = client.get_registered_model(name).last_updated_timestamp
            if beat != last_beat:
                last_beat, heard = beat, time.monotonic()
            elif time.monotonic() - heard > QUIET_SECONDS:
                client.delete_registered_model(name)


@contextmanager
def _passing_over(code: str) -> Iterator[None]:
    try:
        yield
    except MlflowException as error:
        if error.error_code != code:
            raise

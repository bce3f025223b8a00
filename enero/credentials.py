"""Keeps passwords in servers' addresses out of messages."""

import os
import re
from urllib.parse import unquote, urlsplit


def without_secrets(text: str) -> str:
    """A server's address may hold a password, and errors repeat the address."""
    return re.sub(r"(?<=://)[^/\s@]+@", "***@", text)


def hide_credentials() -> None:
    """Move a password out of a server's address, which libraries repeat in their messages."""
    for name in ("MLFLOW_TRACKING_URI", "PREFECT_API_URL"):
        address = urlsplit(os.environ.get(name, ""))
        if address.scheme.startswith("http") and address.password:
            user, password = unquote(address.username or ""), unquote(address.password)
            os.environ[name] = address._replace(netloc=address.netloc.rpartition("@")[2]).geturl()
            if name == "PREFECT_API_URL":
                os.environ["PREFECT_API_AUTH_STRING"] = f"{user}:{password}"
            else:
                os.environ.update(MLFLOW_TRACKING_USERNAME=user, MLFLOW_TRACKING_PASSWORD=password)

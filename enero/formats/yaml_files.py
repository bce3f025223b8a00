"""A user's YAML file, in which every value stays text: a node may be named `007` or `NO`."""

from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError

from enero.formats.text import read_text
from enero.network.errors import InputError


def read_yaml(path: Path) -> Any:
    try:
        return YAML(typ="base").load(read_text(path))
    except YAMLError as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", error)
        place = f"{path}, line {mark.line + 1}" if mark else path
        raise InputError(f"{place}: This is not valid YAML ({problem}). Mend it.") from None
    except RecursionError:
        raise InputError(f"{path}: It nests too deeply. Give plain keys and lists.") from None

"""Points training at a registered model, in `params.yaml` so that DVC records it."""

import io
from functools import reduce
from pathlib import Path

from ruamel.yaml import YAML

from enero.agents.picker.policy import Picker
from enero.agents.protocol import Policy
from enero.formats.stored import write_bytes
from enero.settings import flatten, load_settings
from enero.training.continuing import agent_of, picker_of


def start_from(parameters: Path, uri: str, policy: Policy, picker: Picker | None = None) -> None:
    """The agent and the sizes follow the model's. Comments and all else stay as they are."""
    now, yaml = flatten(load_settings(parameters).model_dump()), YAML()
    yaml.width = 100
    document = yaml.load(parameters)
    sizes = {"agent": agent_of(policy), "picker": picker_of(picker) if picker else {}}
    for name, value in flatten({**sizes, "train.start_from": uri}).items():
        if now[name] != value:
            *sections, key = name.split(".")
            reduce(lambda outer, part: outer.setdefault(part, {}), sections, document)[key] = value
    text = io.BytesIO()
    yaml.dump(document, text)
    write_bytes(parameters, text.getvalue())

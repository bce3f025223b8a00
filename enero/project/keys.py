"""The keys of `enero.yaml`, from which its reader and its JSON Schema are both made."""

import re
from typing import Any

from enero.export import values
from enero.inputs.options import READING_OPTIONS
from enero.model.options import Option
from enero.model.request import OPTIONS
from enero.support.errors import InputError
from enero.support.workspace import PROJECT

FILE, FORMAT = PROJECT.name, 1
TARGETS = "target_mlu", "failure_target"
_HIGHEST_TARGET = 5
# These are of one command, or follow from the record of what is deployed.
_OF_ONE_RUN = "from_plan", "new_request", "take_over", "down", "matrix"
OPTION_KEYS = {x.name: x for x in (OPTIONS | READING_OPTIONS).values() if x.name not in _OF_ONE_RUN}
OWN_KEYS = {
    "format": "Of this file.",
    "name": "Of the network, for reports and metrics. By default, the folder's.",
    "topology": "A file or a router's output.",
    "traffic": "A file or a folder, or a pattern such as week*.csv, of which the newest is used.",
    "latest": "Of a pattern, so many of the newest files make the series. By default 1.",
    "measured": "The links' counters, to compare the model with: a file, a folder or a pattern.",
    "measured_unit": "Of measured loads that name none, such as Mbps or B/s.",
    "running": "The routers' SR policies: a table, a configuration or a folder of those.",
    "deployed": "The record of what is deployed. By default state/deployed.json.",
    "vendor": "Of the routers: frr, iosxr or junos, or for SRv6 iosxr-srv6, junos-srv6 or linux.",
    "inventory": "What router files need beyond the topology: an inventory's keys, or its file.",
    "routers": "A table with a column for the router, and columns for its site and role.",
    "sites": "For each site, its routers' names or patterns; or the name of a column.",
    "roles": "The same for roles.",
    "prometheus": "Where the scheduled flow fetches traffic.",
}
PROMETHEUS_KEYS = {
    "url": "Of the server.",
    "query": "PromQL that gives a rate for each source and destination.",
    "step": "Between two matrices. By default 1h.",
    "period": "Of one file. By default 7d.",
}


def parsed(option: Option, text: str) -> Any:
    """In the option's own type. What is no number stays text, for the option's check to refuse."""
    if option.kind is bool:
        return values.flag(text)
    found = re.fullmatch(r"(-?(?:\d+\.?\d*|\.\d+)(?:e-?\d+)?) ?(%)?", text)
    if (
        not found
        or option.kind not in (int, float)
        or (option.kind is int and not text.isdecimal())
    ):
        return text
    if option.kind is int:
        return int(text[:30])
    number = float(found[1]) / (100 if found[2] and option.name != "percentile" else 1)
    if option.name in TARGETS and number > _HIGHEST_TARGET:
        raise InputError(f"That is {number:.0%}. Write {text}% or {number / 100:g}.")
    return number


def seconds(text: str) -> int:
    if not (found := re.fullmatch(r"([1-9]\d{0,5}) ?([mhdw])", text)):
        raise InputError(f"{text!r} is no length of time. Give one such as 15m, 1h or 7d.")
    return int(found[1]) * {"m": 60, "h": 3600, "d": 86_400, "w": 604_800}[found[2]]


def schema() -> dict[str, Any]:
    from enero.export.inventory import NODE_KEYS, SHARED_KEYS
    from enero.export.vendors import VENDORS
    from enero.inputs.constraints import KEYS
    from enero.inputs.groups import KINDS

    def keys(known: Any, **more: Any) -> dict[str, Any]:
        own = {key: {"description": known[key]} if isinstance(known, dict) else {} for key in known}
        return {"properties": own | more, "additionalProperties": False}

    nodes = {"additionalProperties": keys(list(NODE_KEYS))}
    document, names = ["object", "string", "null"], {"type": ["array", "string", "number"]}
    types = {bool: ["boolean"], int: ["integer"], float: ["number"], dict: ["object", "string"]}
    shapes: dict[str, Any] = {
        name: {"type": [*types.get(x.kind, ["string", "number", "array", "object"]), "null"]}
        for name, x in OPTION_KEYS.items()
    }
    shapes |= {
        x: {"type": ["number", "string", "null"], "pattern": "%$"} for x in (*TARGETS, "gap")
    }
    shapes |= {name: {"type": ["string", "null"]} for name in OWN_KEYS}
    shapes |= {kind: {"type": document, "additionalProperties": names} for kind in KINDS}
    shapes |= {
        "format": {"const": FORMAT},
        "latest": {"type": ["integer", "null"], "minimum": 1},
        "vendor": {"enum": [*VENDORS, None]},
        "routing": {"enum": ["ecmp", "single", None]},
        "constraints": {"type": document, **keys([*KEYS, *KINDS])},
        "inventory": {"type": document, **keys(["format", *SHARED_KEYS], nodes=nodes)},
        "prometheus": {
            "type": ["object", "null"],
            **keys(PROMETHEUS_KEYS),
            "required": ["url", "query"],
        },
    }
    texts = OWN_KEYS | {name: option.help for name, option in OPTION_KEYS.items()}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": FILE,
        "type": "object",
        **keys([], **{name: {"description": texts[name], **shapes[name]} for name in texts}),
        "required": ["format", "topology", "traffic"],
    }

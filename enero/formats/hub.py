"""`zoo:NAME` and `sndlib:NAME`: the networks that the topohub package carries."""

import json
from importlib.resources import files

from enero.formats.node_link import read_node_link
from enero.formats.records import Contents
from enero.network.errors import InputError, suggestion

COLLECTIONS = {"zoo": "topozoo", "sndlib": "sndlib"}


def read_hub(source: str) -> Contents:
    collection, _, name = source.partition(":")
    folder = files("topohub") / "data" / COLLECTIONS[collection]
    known = {file.name.removesuffix(".json"): file for file in folder.iterdir()}
    for each, file in known.items():
        if each.casefold() == name.casefold():
            contents = read_node_link(json.loads(file.read_bytes()), source)
            if contents.network:
                contents.network.capacity_hint = " topohub keeps none."
                contents.network.notes.append(
                    "topohub's copy of a network can lack nodes and parallel links of the original."
                )
            return contents
    raise InputError(
        f"{source}: topohub has no such network."
        + (suggestion(name, known) or f" Give a name such as {min(known)!r}.")
    )

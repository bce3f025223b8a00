"""Parses JSON within limits, and tells what it holds."""

import json
import re
from pathlib import Path
from typing import Any

from enero.inputs import limits
from enero.inputs.files.monitoring import monitoring_table
from enero.inputs.files.node_link import read_node_link
from enero.inputs.files.roadef import read_roadef
from enero.inputs.options import Reading
from enero.inputs.records import Contents
from enero.inputs.tables.detect import read_table
from enero.support.errors import InputError

_ONE_A_LINE = re.compile(r"\s*\{.*\}[ \t\r]*\n\s*\{")


def read_json(text: str, path: Path, reading: Reading) -> Contents:
    limits.ITEMS.check(text.count(",") + text.count("["), path)
    if _ONE_A_LINE.match(text):
        lines = enumerate(text.split("\n"))
        document = [_parsed(line, path, before) for before, line in lines if line.strip()]
    else:
        document = _parsed(text, path, 0)
    level = [document]
    for depth in range(1, limits.NESTING.most + 2):
        if level := [each for each in level if isinstance(each, dict | list)]:
            limits.NESTING.check(depth, path)
        level = [
            item for each in level for item in (each.values() if isinstance(each, dict) else each)
        ]
    if isinstance(document, dict) and "nodes" in document and "xps" not in document:
        return read_node_link(document, str(path))
    if table := monitoring_table(document, str(path), reading):
        return read_table(table, reading)
    return read_roadef(document if isinstance(document, dict) else {}, str(path))


def _parsed(text: str, path: Path, lines_before: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        line = lines_before + error.lineno
        raise InputError(
            f"{path}, line {line}: This is not JSON ({error.msg}). Mend that line."
        ) from None
    except (RecursionError, ValueError):
        raise InputError(
            f"{path}: The JSON nests too deeply, or a number is too long. Simplify it."
        ) from None

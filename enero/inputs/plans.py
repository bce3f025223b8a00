"""A stored plan, checked. Nodes go by label until `placing.py` puts it on a network."""

import math
import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import fields, is_dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from enero.model import plan as types
from enero.model.notes import Note
from enero.model.plan import (
    FORMAT,
    KEYS_OF_FORMAT_2,
    Ends,
    MetricChange,
    Plan,
    Step,
    Tunnel,
    changes_between,
)
from enero.model.request import OPTIONS, PlanSource, checked
from enero.model.tunnels import MOST_MIDPOINTS
from enero.support.errors import InputError, errors_at, suggestion
from enero.support.stored import check_format, read_json

_DERIVED = "format", "kind", "gap", "warnings", "advice", "missed"
_METRICS = "metrics from 1 to 16,777,214, as whole numbers"
_WANTED = {
    "via": f"a list of one to {MOST_MIDPOINTS} nodes, as text, or an adjacency segment such as "
    '{"link": 4}',
    "share": "a number above 0, up to 1",
    "name": "the policy's name on its router, as text",
    "link": "a link's number, from 0",
    "before": _METRICS,
    "after": _METRICS,
}
_ITEMS = {"tunnels": "tunnel", "metric_changes": "metric change", "rollout": "step"}


def read_plan(source: PlanSource) -> Plan:
    """The `Plan` in a file or a dictionary.

    Only `format` and `tunnels` are needed, so deployed tunnels can be written by hand.
    """
    if isinstance(source, Plan):
        return source
    if isinstance(source, str | os.PathLike):
        place, document = os.fspath(source), read_json(Path(source), "plan", FORMAT)
    else:
        place, document = "from_plan", check_format(source, "from_plan", "plan", FORMAT)
    for key in (x for x in KEYS_OF_FORMAT_2 if x in document and document["format"] == 1):
        raise InputError(f"{place}: A plan of format 1 has no key {key!r}. Give it format 2.")
    keys = {key: x for key, x in document.items() if key not in _DERIVED and x is not None}
    keys.setdefault("notes", _notes_of_an_earlier_release(document))
    plan = _validated(keys | {"place": place})
    with errors_at(f"{place}, request"):
        _check_request(plan.request)
    for part in (plan, plan.start):
        _check_tunnels(part.tunnels, part.place, document["format"])
        _check_metrics(part.metric_changes, part.place)
    _check_tunnels(plan.removed, f"{place}, changes", document["format"])
    for source, destination in {x.ends for x in plan.tunnels} & {x.ends for x in plan.removed}:
        raise InputError(
            f"{place}, changes: The demand from {source!r} to {destination!r} is listed already. "
            "Keep one of the two."
        )
    plan = _with_all_deployed(plan)
    if "rollout" not in keys:
        return replace(plan, rollout=steps_as_listed(plan))
    _check_rollout(plan)
    return plan


def _with_all_deployed(plan: Plan) -> Plan:
    """Of deployed tunnels that were deleted from it by hand, enero's go and all others stay."""

    def ends(tunnel: Tunnel) -> Ends:
        return tunnel.source.casefold(), tunnel.destination.casefold()

    listed = set(map(ends, (*plan.tunnels, *plan.removed)))
    if not (deleted := [x for x in plan.start.tunnels if ends(x) not in listed]):
        return plan
    tunnels = (*plan.tunnels, *(x for x in deleted if x.foreign))
    removed = (*plan.removed, *(x for x in deleted if not x.foreign))
    changes = plan.changes or changes_between(plan.start.tunnels, tunnels)
    return replace(plan, tunnels=tunnels, changes=replace(changes, remove=removed))


def steps_as_listed(plan: Plan) -> tuple[Step, ...]:
    """For a plan with no rollout: its metric changes in their order, and then its tunnels."""
    steps: list[Step] = []
    for change in plan.metric_changes:
        last = steps[-1].metric_changes if steps else ()
        if [(x.destination, x.source) for x in last] == [(change.source, change.destination)]:
            steps[-1] = Step((*last, change))
        else:
            steps.append(Step((change,)))
    return (*steps, Step(())) if steps and (plan.tunnels or plan.removed) else tuple(steps)


def _notes_of_an_earlier_release(document: dict[str, Any]) -> list[Note]:
    """Those had only text. One note matters to exports, and always began with these words."""
    said = {
        key: list(map(str, document[key])) if isinstance(document.get(key), list) else []
        for key in ("warnings", "advice", "missed")
    }
    return [
        Note(
            "invented-traffic" if text.startswith("The traffic is invented") else "stored",
            "missed" if text in said["missed"] else "warning",
            text,
        )
        for text in said["warnings"]
    ] + [Note("stored", "advice", text) for text in said["advice"]]


@cache
def _adapter() -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(Plan)


def _validated(keys: dict[str, Any]) -> Plan:
    from pydantic import ValidationError

    try:
        return _adapter().validate_python(keys)
    except ValidationError as faults:
        fault = min(faults.errors(), key=lambda x: x["type"] != "unexpected_keyword_argument")
    path = list(fault["loc"])
    path = path[: path.index("via") + 1] if "via" in path else path
    key = path.pop() if isinstance(path[-1], str) else "entry"
    at, value = ", ".join([keys["place"], *_places(path)]), fault["input"]
    if fault["type"] == "unexpected_keyword_argument" and key != "via":
        known = {
            x.name for kind in vars(types).values() if is_dataclass(kind) for x in fields(kind)
        }
        hint = suggestion(str(key), known - {key}, 0.7) or " Remove it."
        raise InputError(f"{at}: A plan has no key {key!r:.60} here.{hint}")
    if fault["type"] == "missing" and fault["loc"][-1] == key:
        raise InputError(f"{at}: It has no {key!r}. Add it, or give a plan that enero wrote.")
    wanted = "keys and values" if fault["type"] == "dataclass_type" else _WANTED.get(str(key))
    remedy = f"Give {wanted}" if wanted else fault["msg"].replace("tuple", "list")
    raise InputError(f"{at}: Its {key} is {value!r:.60}. {remedy.replace('Input', 'It')}.")


def _places(path: list[Any]) -> list[str]:
    """Such as "tunnel 3". Only links count from 0, as a plan's own numbers for them do."""
    places: list[str] = []
    for part in path:
        if isinstance(part, str):
            places.append(part)
        elif (name := places.pop()) == "links":
            places.append(f"link {part}")
        else:
            places.append(f"{_ITEMS.get(name, name)} {part + 1}")
    return places


def _check_request(request: dict[str, Any]) -> None:
    stored = [name for name, option in OPTIONS.items() if option.is_stored]
    for key, value in request.items():
        if key not in stored:
            hint = suggestion(key, stored, 0.7) or " Remove it."
            raise InputError(f"A plan stores no option {key!r:.60}.{hint}")
        # A document is held whole: text in its place would be taken for the name of a file.
        if value is None or (OPTIONS[key].kind is dict and not isinstance(value, dict)):
            raise InputError(f"{key!r} is {value!r:.60}. Correct it, or remove it.")
        checked(key, value)


def _check_tunnels(tunnels: Sequence[Tunnel], place: str, plan_format: int) -> None:
    paths = defaultdict[Ends, list[Tunnel]](list)
    for number, tunnel in enumerate(tunnels, start=1):
        with errors_at(f"{place}, tunnel {number}"):
            _check_tunnel(tunnel, paths[tunnel.ends], plan_format)
        paths[tunnel.ends].append(tunnel)
    for (source, destination), own in paths.items():
        if not math.isclose(total := sum(each.share for each in own), 1, abs_tol=1e-6):
            raise InputError(
                f"{place}: The shares from {source!r} to {destination!r} add up to {total:g}. Make "
                "it 1, with a row whose 'via' is empty for any that follows the IGP."
            )


def _check_tunnel(tunnel: Tunnel, others: list[Tunnel], plan_format: int) -> None:
    """`others` are the paths of its demand so far."""
    if not tunnel.via and tunnel.share == 1:
        raise InputError(f"Its via is empty. Give {_WANTED['via']}.")
    if tunnel.name is not None and not tunnel.name.strip():
        raise InputError(f"Its name is blank. Give {_WANTED['name']}.")
    if len({*tunnel.ends, *tunnel.via}) < len(tunnel.via) + 2:
        raise InputError("It names a node twice. Give distinct nodes.")
    if plan_format == 1 and tunnel.needs_format_2:
        raise InputError("A plan of format 1 has no shares or links here. Give it format 2.")
    if any(other.via == tunnel.via or 1 in (other.share, tunnel.share) for other in others):
        raise InputError("Its demand is listed already. Keep one of the two, or give shares.")


def _check_metrics(changes: Sequence[MetricChange], place: str) -> None:
    links = set()
    for number, change in enumerate(changes, start=1):
        if change.link in links:
            raise InputError(
                f"{place}, metric change {number}: Its link is listed already. Keep one of the two."
            )
        links.add(change.link)


def _check_rollout(plan: Plan) -> None:
    """`enero export` writes the steps, and a review reads `metric_changes`, so they must agree."""
    for number, step in enumerate(plan.rollout, start=1):
        _check_metrics(step.metric_changes, f"{plan.place}, step {number}")
    wanted, made = (
        {each.link: (each.source, each.destination, each.after) for each in group}
        for group in (plan.metric_changes, [x for y in plan.rollout for x in y.metric_changes])
    )
    # With --from, a change may be deployed already, and a step may undo one.
    links = wanted.keys() & made.keys() if plan.changes else wanted.keys() | made.keys()
    for link in sorted(link for link in links if wanted.get(link) != made.get(link)):
        raise InputError(
            f"{plan.place}: 'rollout' and 'metric_changes' disagree on link {link}. After editing "
            "the changes, remove 'rollout'."
        )
    if plan.rollout and abs(plan.rollout[-1].mlu - plan.mlu_after) > 1e-6 * plan.mlu_after:
        raise InputError(
            f"{plan.place}: The last step's MLU is not 'mlu_after', so the steps' figures no "
            "longer hold. For an order of your own, remove 'rollout' and reorder 'metric_changes'."
        )

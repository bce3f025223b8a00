"""The registry for a person: its versions, and going back to the previous champion."""

from datetime import UTC, datetime
from typing import Any

from enero.network.errors import InputError
from enero.tracking.lease import SUFFIX
from enero.tracking.registry import CHAMPION, PREVIOUS, ROLLED_BACK, Registry
from enero.tracking.store import run_link


def list_versions(registry: Registry) -> list[dict[str, Any]]:
    """Newest first."""
    client, aliases, rows = registry.client, registry.aliases(), []
    for version in client.search_model_versions(f"name = '{registry.name}'"):
        run, tags = client.get_run(str(version.run_id)), version.tags
        gap = tags.get("heldout_gap") or run.data.metrics.get("later/gap/policy")
        created = datetime.fromtimestamp(version.creation_timestamp / 1000, UTC)
        rows.append(
            {
                "version": int(version.version),
                "aliases": [name for name, at in aliases.items() if at == str(version.version)],
                "created": f"{created:%Y-%m-%d %H:%M}",
                "agent": run.data.params.get("agent.name"),
                "gap": None if gap is None else float(gap),
                "scored_on": "heldout" if "heldout_gap" in tags else "later",
                "decision": tags.get("decision"),
                "reason": tags.get("reason"),
                "run": run_link(registry.state, run.info.run_id),
            }
        )
    return sorted(rows, key=lambda row: -row["version"])


def other_names(registry: Registry) -> list[str]:
    names = (model.name for model in registry.client.search_registered_models(max_results=1000))
    return [name for name in names if name != registry.name and not name.endswith(SUFFIX)]


def rolled_back(registry: Registry) -> list[str]:
    query = f"name = '{registry.name}' and tags.decision = '{ROLLED_BACK}'"
    return [registry.uri(version) for version in registry.client.search_model_versions(query)]


def roll_back(registry: Registry) -> tuple[str, str]:
    """The two aliases change places, so doing it again undoes it. Returns the new and the old."""
    with registry.locked():
        aliases = registry.aliases()
        if aliases.get(PREVIOUS) in (None, aliases.get(CHAMPION)):
            raise InputError(
                f"The model {registry.name!r} has no previous champion. `enero models` lists its "
                "versions, any of which --model takes."
            )
        old, new = registry.champion(), registry.version(aliases[PREVIOUS])
        registry.model(new)  # never go back to one that does not load
        if old is not None:
            registry.record(old, ROLLED_BACK, f"Version {new.version} was restored.", {})
        registry.record(new, "restored", "By `enero rollback`.", {})
        # The champion first: then a crash cannot leave both aliases on the bad model.
        registry.set_alias(CHAMPION, new)
        if old is not None:
            registry.set_alias(PREVIOUS, old)
    return registry.uri(new), registry.uri(old) if old else "none"

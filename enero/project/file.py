"""`enero.yaml`, read and checked. Its paths are from its own folder."""

import glob
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from enero.export import values
from enero.inputs import constraints
from enero.inputs.build.headers import SRV6_OVERHEAD
from enero.inputs.files.node_link import COLLECTIONS
from enero.inputs.files.yaml_tree import Inline, Located, document_of, read_yaml
from enero.inputs.folders import files_matching
from enero.inputs.groups import KINDS, Groups
from enero.inputs.options import READING_OPTIONS, Reading
from enero.model.request import Request, checked
from enero.model.topology import Topology
from enero.project.keys import FILE, FORMAT, OPTION_KEYS, OWN_KEYS, PROMETHEUS_KEYS, parsed
from enero.support.errors import InputError, errors_at, suggestion
from enero.support.stored import check_format

if TYPE_CHECKING:
    from enero.export.inventory import Inventory

DEPLOYED = "state/deployed.json"
_FILES = "capacities", "router_map", "constraints", "scenarios", "model"
_ONE_MATRIX = {"percentile", "busy_hour"}


@dataclass(frozen=True, eq=False)
class Project:
    path: Path
    entries: dict[str, Located]  # none is blank

    @classmethod
    def read(cls, source: "Project | str | os.PathLike[str]" = ".") -> "Project":
        """From its file or its folder. Every value is checked that needs no topology."""
        if isinstance(source, Project):
            return source
        path = Path(source, FILE) if Path(source).is_dir() else Path(source)
        if not path.exists():
            raise InputError(
                f"{path}: There is no project here. Make one with `enero start TOPOLOGY TRAFFIC`."
            )
        document = read_yaml(path)
        # The format comes first, since a later one may have keys that this one does not know.
        if stated := document.entries().get("format"):
            check_format({"format": stated.value(values.number(1, 10**9))}, path, "project", FORMAT)
        entries = document.entries([*OWN_KEYS, *OPTION_KEYS])
        project = cls(path, {key: x for key, x in entries.items() if not x.is_blank})
        for key in (x for x in ("format", "topology", "traffic") if x not in project.entries):
            raise InputError(f"{path}: It has no {key!r}. Add a line such as `enero start` writes.")
        _ = project.options, project.vendor, project.latest, project.inventory(None)
        if "prometheus" in project.entries:
            entries["prometheus"].entries(PROMETHEUS_KEYS)
        return project

    @property
    def folder(self) -> Path:
        return self.path.parent

    def value(self, key: str, parse: Callable[[str], Any] = str) -> Any:
        return self.entries[key].value(parse) if key in self.entries else None

    def file(self, key: str) -> Any:
        """The file or folder that the key names, if it is given."""
        return self.value(key, self._existing)

    def _existing(self, name: str) -> Path:
        if not (path := self.folder / name[:255]).exists():
            others = (x.name for x in path.parent.glob("*"))
            hint = suggestion(path.name, others, 0.7) or f" Give a path from the folder of {FILE}."
            raise InputError(f"There is no file {name!r:.200}.{hint}")
        return path

    @property
    def name(self) -> str:
        return self.value("name") or self.folder.resolve().name

    @property
    def topology(self) -> str:
        name = self.value("topology")
        return name if name.partition(":")[0] in COLLECTIONS else str(self.file("topology"))

    @property
    def latest(self) -> int:
        return self.value("latest", values.number(1, 100_000)) or 1

    def files(self, key: str) -> list[Path]:
        """Those that the key's pattern matches, the oldest first; or the one that it names."""
        if not glob.has_magic(name := self.value(key)) or (self.folder / name).exists():
            return [self.file(key)]
        return files_matching(self.folder, name)

    def newest(self, key: str) -> str | list[Path] | None:
        if self.value(key) in (None, "gravity"):
            return self.value(key)
        if not (paths := self.files(key)[-self.latest :]):
            raise self.entries[key].error("No file matches it. Add one, or correct the pattern.")
        return paths if paths[1:] else str(paths[0])

    @property
    def deployed(self) -> Path:
        """One that is named must exist, or a slip would pass for a network with no tunnels."""
        return self.file("deployed") or self.folder / DEPLOYED

    @property
    def vendor(self) -> str | None:
        def known(name: str) -> str:
            from enero.export.vendors import find_vendor

            return find_vendor(re.sub("[-_ ]", "", name.lower()).replace("srv6", "-srv6"), "").name

        return self.value("vendor", known)

    @property
    def is_srv6(self) -> bool:
        from enero.export.vendors import VENDORS

        return self.vendor is not None and VENDORS[self.vendor].is_srv6

    @cached_property
    def groups(self) -> Groups:
        return Groups.of(self.entries, self.file("routers"), self.value("encoding"))

    def inventory(self, topology: Topology | None) -> "Inventory":
        """With what the topology tells of its routers."""
        from enero.export.inventory import inventory_in
        from enero.export.known_values import known_routers

        entry = self.entries.get("inventory") or document_of({}, f"{self.path}, 'inventory'")
        document = entry if entry.has_keys else read_yaml(self.file("inventory"))
        known = known_routers(topology.intact) if topology else None
        return inventory_in(document, known, is_file=not entry.has_keys)

    @cached_property
    def options(self) -> dict[str, Any]:
        """Those for planning and reading, as the Python calls take them."""
        found = {key: self._option(key, x) for key, x in self.entries.items() if key in OPTION_KEYS}
        if self.is_srv6:
            found.setdefault("overhead", SRV6_OVERHEAD)
        groups = {kind: own for kind, own in vars(self.groups).items() if own}
        if "constraints" in found:
            rules = document_of(found.pop("constraints"), "constraints")
            if any(not x.is_blank for x in rules.entries((*constraints.KEYS, *KINDS)).values()):
                found["constraints"] = Inline(rules, **groups)
        return found

    def _option(self, key: str, entry: Located) -> Any:
        option = OPTION_KEYS[key]
        if entry.has_keys and option.kind is dict:
            return Inline(entry)
        if key in _FILES:
            return self.value(key) if ":/" in self.value(key) else str(self.file(key))
        value: Any
        if key == "column" and entry.has_keys:
            value = {name: role.value(str) for name, role in entry.entries().items()}
        elif key in ("column", "in_service", "fail") and entry.is_list:
            value = list(entry.values(str))
        else:
            value = entry.value(lambda text: parsed(option, text))
        try:
            Reading(**{key: value}) if key in READING_OPTIONS else checked(key, value)
        except InputError as error:
            raise entry.error(str(error).replace(f"{option.flag} is", "It is")) from None
        return value

    def with_options(self, given: dict[str, Any]) -> tuple[Reading, Request]:
        """The project's, but for those that the given ones replace or contradict."""
        given = {name: value for name, value in given.items() if value is not None}
        own = {
            x: y
            for x, y in self.options.items()
            if not (x in _ONE_MATRIX and _ONE_MATRIX & given.keys())
        }
        reading = {x: both.pop(x) for both in (own, given) for x in READING_OPTIONS if x in both}
        with errors_at(self.path):
            checked_own = Request.of(**own).given
        return Reading(**reading), Request.of(**given).over(checked_own)

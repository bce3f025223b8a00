"""Segment-routing traffic engineering. docs/reference/python-api.md describes these names."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from enero.agents.episode.environment import EpisodeEnv as EpisodeEnv
    from enero.analyse.failures import failures as failures
    from enero.analyse.inspection import inspect as inspect
    from enero.analyse.loads import loads as loads
    from enero.analyse.replay import replay as replay
    from enero.analyse.report import report as report
    from enero.analyse.rollout import rollout as rollout
    from enero.analyse.trade_off import trade_off as trade_off
    from enero.analyse.what_if import what_if as what_if
    from enero.estimation.call import estimate as estimate
    from enero.export.configuration import export_plan as export_plan
    from enero.inputs.plans import read_plan as read_plan
    from enero.lab.rehearsal import rehearse as rehearse
    from enero.model.notes import Note as Note
    from enero.model.plan import Plan as Plan
    from enero.project.accepting import accept as accept
    from enero.project.checking import check as check
    from enero.project.choices import plan as plan
    from enero.project.maintenance import maintain as maintain
    from enero.project.starting import start as start
    from enero.solve.planner import Planner as Planner
    from enero.solve.planner import optimize as optimize
    from enero.support.errors import InputError as InputError

# Imported on first use, so that `enero --help` loads no compiler.
_HOMES = {
    "start": "project.starting",
    "check": "project.checking",
    "plan": "project.choices",
    "accept": "project.accepting",
    "maintain": "project.maintenance",
    "optimize": "solve.planner",
    "Planner": "solve.planner",
    "Plan": "model.plan",
    "read_plan": "inputs.plans",
    "inspect": "analyse.inspection",
    "loads": "analyse.loads",
    "failures": "analyse.failures",
    "report": "analyse.report",
    "trade_off": "analyse.trade_off",
    "what_if": "analyse.what_if",
    "replay": "analyse.replay",
    "rollout": "analyse.rollout",
    "rehearse": "lab.rehearsal",
    "export_plan": "export.configuration",
    "estimate": "estimation.call",
    "Note": "model.notes",
    "InputError": "support.errors",
    "EpisodeEnv": "agents.episode.environment",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'enero' has no attribute {name!r}")
    return getattr(import_module(f"enero.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

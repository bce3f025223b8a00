"""Stage 5: register the model, and make it champion only where it is better."""

from prefect import flow, get_run_logger

from enero.agents.catalogue import load_model
from enero.evaluation.files import read_scores
from enero.formats.stored import write_json
from enero.settings import Settings
from enero.tracking.promotion import submit
from enero.tracking.registry import Registry
from enero.tracking.runs import TrackedRun
from enero.tracking.store import explaining_failures
from enero.training.results import POLICY, read_record
from enero.workspace import pipeline_state
from flows.stage import DATA, EVALUATION, METRICS, MODELS, run_name, run_stage


@flow(flow_run_name=run_name)
@explaining_failures()
def promote(settings: Settings) -> None:
    state, record = pipeline_state(), read_record(MODELS)
    general = load_model(MODELS / POLICY).policy.general
    run = TrackedRun(state, settings.tracking.experiment, record)
    registry = Registry(state, settings.tracking.model)
    version = registry.register(MODELS / POLICY, run, record.tags)
    scores = read_scores(EVALUATION, "heldout") if general else None
    decision, reason = submit(registry, version, scores, DATA / "heldout", settings.promote)
    registry.mirror_champion()
    write_json(METRICS / "promote.json", {"version": int(version.version), "decision": decision})
    get_run_logger().info(f"{registry.uri(version)}: {decision}. {reason}")


if __name__ == "__main__":
    run_stage(promote)

"""Stage 4: the best checkpoint on unseen topologies, beside the methods that do not learn."""

import pandas as pd
from prefect import flow, get_run_logger, task

from enero.agents.catalogue import load_policy
from enero.datasets.store import read_split
from enero.evaluation import files
from enero.evaluation.scores import all_methods, by_topology, headline, score
from enero.formats.stored import write_json
from enero.settings import Settings
from enero.tracking.runs import TrackedRun
from enero.training.results import POLICY, UNTRAINED, read_record
from enero.workspace import pipeline_state
from flows.stage import DATA, EVALUATION, METRICS, MODELS, run_name, run_stage


@task(task_run_name="score {split}")
def score_split(split: str, seed: int) -> pd.DataFrame:
    methods = all_methods(load_policy(MODELS / POLICY), load_policy(MODELS / UNTRAINED), seed)
    scores = score(read_split(DATA / split), methods)
    files.write_scores(EVALUATION, split, scores)
    return scores


@flow(flow_run_name=run_name)
def evaluate(settings: Settings) -> None:
    scores = {split: score_split(split, settings.evaluate.seed) for split in ("heldout", "test")}
    record = read_record(MODELS)
    files.write_learning(EVALUATION, record.history)
    files.write_utilisation(EVALUATION, load_policy(MODELS / POLICY), read_split(DATA / "heldout"))
    headlines = {split: headline(frame) for split, frame in scores.items()}
    write_json(METRICS / "evaluate.json", headlines)
    write_json(METRICS / "topologies.json", files.topology_metrics(scores["heldout"]))

    means = by_topology(scores["heldout"])
    figures = {f"{s}/{name}": x for s, values in headlines.items() for name, x in values.items()}
    gaps = means.query("method == 'policy'").set_index("topology")["gap"]
    figures |= {f"heldout_by_topology/gap/{name}": gap for name, gap in gaps.items()}
    tracked = TrackedRun(pipeline_state(), settings.tracking.experiment, record)
    tracked.log_scores(figures, EVALUATION)

    table = means.pivot(index="topology", columns="method", values="mlu")[means["method"].unique()]
    get_run_logger().info(
        f"Mean MLU on the held-out topologies:\n{table.round(3).to_string(index_names=False)}\n"
        f"The policy closes {figures['heldout/closed']:.1%} of the distance to the bound."
    )


if __name__ == "__main__":
    run_stage(evaluate)

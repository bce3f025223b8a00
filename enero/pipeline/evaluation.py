"""Stage 4: the best checkpoint on unseen topologies, beside the methods that do not learn."""

import pandas as pd

from enero.agents.catalogue import Model, load_model
from enero.datasets.store import Network, read_split
from enero.evaluation import files
from enero.evaluation.plans import plan_headline, score_plans
from enero.evaluation.scores import all_methods, headline, score
from enero.pipeline.runner import Runner, open_pool
from enero.settings import Settings
from enero.support.stored import write_json
from enero.support.workspace import DATA, EVALUATION, METRICS, MODELS, pipeline_state
from enero.tracking.runs import TrackedRun
from enero.tracking.store import explaining_failures
from enero.training.results import POLICY, UNTRAINED, read_record


def score_split(
    split: str, networks: list[Network], model: Model, untrained: Model, settings: Settings
) -> pd.DataFrame:
    budgets, seed = settings.picker.budgets, settings.evaluate.seed
    return score(networks, all_methods(model, untrained, budgets, seed))


def plan_split(
    split: str, networks: list[Network], model: Model, settings: Settings
) -> pd.DataFrame:
    return score_plans(networks, {"full": model, "search": None}, settings.evaluate.plans)


def _networks(split: str, model: Model) -> list[Network]:
    return [network for network in read_split(DATA / split) if model.policy.fits(network.table)]


@explaining_failures()
def evaluate(settings: Settings, runner: Runner) -> None:
    record, model = read_record(MODELS), load_model(MODELS / POLICY)
    splits = list(files.TITLES) if model.policy.general else ["later"]
    common = {"model": model, "untrained": load_model(MODELS / UNTRAINED), "settings": settings}
    jobs = [{"split": split, "networks": _networks(split, model), **common} for split in splits]
    with open_pool(runner, settings) as run_all:
        frames = run_all(runner.step(score_split, "score {split}"), jobs)
        unseen = [
            {key: job[key] for key in job if key != "untrained"}
            for job in jobs
            if job["split"] != "later"
        ]
        plans = run_all(runner.step(plan_split, "plan for {split}"), unseen)
    main, scores = splits[0], dict(zip(splits, frames, strict=True))
    for split, frame in scores.items():
        files.write_scores(EVALUATION, split, frame)
    files.write_learning(EVALUATION, record.history)
    files.write_utilisation(EVALUATION, model.policy, _networks(main, model))
    headlines = {split: headline(frame) for split, frame in scores.items()}
    for split, frame in zip(splits, plans, strict=False):
        files.write_plans(EVALUATION, split, frame)
        headlines[split] = plan_headline(frame) | headlines[split]
    details = files.topology_metrics(scores[main])
    write_json(METRICS / "evaluate.json", headlines)
    write_json(METRICS / "topologies.json", details)

    groups = headlines | {f"{main}_detail/{group}": values for group, values in details.items()}
    figures = {
        f"{group}/{name}": x for group, values in groups.items() for name, x in values.items()
    }
    TrackedRun(pipeline_state(), settings.tracking.experiment, record).log_scores(
        figures, EVALUATION
    )

    table = pd.DataFrame(details).T.drop(["tunnels", "seconds"]).round(3).to_string()
    figures = headlines[main]
    runner.log.info(
        f"{files.TITLES[main]}: mean MLU after one episode.\n{table}\n"
        f"The policy closes {figures['closed']:.1%} of the distance to the bound.\n"
        f"With few tunnels its gap is {figures['few_tunnels_gap/policy']:.2%}, and greedy's "
        f"{figures['few_tunnels_gap/greedy_potential']:.2%}."
    )
    if plans:
        runner.log.info(
            f"Plans have a gap of {figures['plan_gap/full']:.2%} with this model, and of "
            f"{figures['plan_gap/search']:.2%} with none: a gain of "
            f"{100 * figures['plan_gain']:.2f} ± {100 * figures['plan_gain_error']:.2f} points."
        )

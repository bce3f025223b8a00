"""Stage 1: topologies and traffic, as Parquet."""

from prefect import flow, get_run_logger, task

from enero.datasets.splits import build_split
from enero.datasets.store import SPLITS, write_split
from enero.settings import DataSettings, Settings
from flows.stage import DATA, run_name, run_stage


@task(task_run_name="prepare {split}")
def prepare_split(settings: DataSettings, split: str) -> None:
    networks = build_split(settings, split)
    write_split(DATA / split, networks)
    matrices = sum(len(network.volumes) for network in networks)
    get_run_logger().info(f"{DATA / split}: {len(networks)} topologies, {matrices} matrices.")


@flow(flow_run_name=run_name)
def prepare(settings: Settings) -> None:
    for split in SPLITS:
        prepare_split(settings.data, split)


if __name__ == "__main__":
    run_stage(prepare)

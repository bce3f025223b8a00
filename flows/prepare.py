"""Stage 1: topologies and traffic, as Parquet."""

from prefect import flow, get_run_logger, task
from prefect.cache_policies import NO_CACHE

from enero.datasets.raw import RawNetwork, read_raw
from enero.datasets.splits import build_split
from enero.datasets.store import SPLITS, write_split
from enero.settings import DataSettings, Settings
from flows.stage import DATA, run_name, run_stage


@task(task_run_name="prepare {split}", cache_policy=NO_CACHE)
def prepare_split(settings: DataSettings, split: str, raw: dict[str, RawNetwork]) -> None:
    networks, log = build_split(settings, split, raw), get_run_logger()
    write_split(DATA / split, networks)
    matrices = sum(len(network.volumes) for network in networks)
    log.info(f"{DATA / split}: {len(networks)} topologies, {matrices} matrices.")
    for network in (network for network in networks if network.name in raw):
        origin = "from {} to {}".format(*network.period) if network.period else "drawn by gravity"
        log.info(f"Of those, {len(network.volumes)} are for {network.name}, {origin}.")


@flow(flow_run_name=run_name)
def prepare(settings: Settings) -> None:
    raw = read_raw(DATA / "raw", settings.data.raw)
    for name, network in raw.items():
        for note in network.notes:
            get_run_logger().warning(f"{name}: {note}")
    for split in SPLITS:
        prepare_split(settings.data, split, raw)


if __name__ == "__main__":
    run_stage(prepare)

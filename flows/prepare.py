"""Stage 1: topologies and traffic, as Parquet."""

from prefect import flow, get_run_logger, task
from prefect.cache_policies import NO_CACHE

from enero.datasets.raw import read_raw
from enero.datasets.splits import build_split
from enero.datasets.store import SPLITS, write_split
from enero.settings import Settings
from flows.cluster import open_pool
from flows.stage import DATA, run_name, run_stage

prepare_split = task(task_run_name="prepare {split}", cache_policy=NO_CACHE)(build_split)


@flow(flow_run_name=run_name)
def prepare(settings: Settings) -> None:
    raw, log = read_raw(DATA / "raw", settings.data.raw), get_run_logger()
    for name, own in raw.items():
        for note in own.notes:
            log.warning(f"{name}: {note}")
    with open_pool(settings) as pool:
        jobs = [{"settings": settings.data, "split": split, "raw": raw} for split in SPLITS]
        built = pool.run(prepare_split, jobs)
    for split, networks in zip(SPLITS, built, strict=True):
        write_split(DATA / split, networks)
        matrices = sum(len(network.volumes) for network in networks)
        log.info(f"{DATA / split}: {len(networks)} topologies, {matrices} matrices.")
        for each in (network for network in networks if network.name in raw):
            origin = "from {} to {}".format(*each.period) if each.period else "drawn by gravity"
            log.info(f"Of those, {len(each.volumes)} are for {each.name}, {origin}.")


if __name__ == "__main__":
    run_stage(prepare)

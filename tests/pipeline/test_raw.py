from pathlib import Path

import numpy as np
import pytest

from enero import InputError
from enero.datasets.raw import find_networks, read_raw
from enero.datasets.splits import build_split
from enero.datasets.store import SPLITS, read_manifest, read_split, write_split
from enero.datasets.validation import validate_data
from tests.helpers import random_instance, tiny_settings, write_repetita

RAW = Path("data/raw")


def drop_mine(days=10, capacity="10G"):
    """A triangle with a day's traffic a row, latest first. On day n, a sends b n Gbit/s."""
    (RAW / "mine").mkdir(parents=True)
    (RAW / "mine/links.csv").write_text(f"from,to,speed\na,b,{capacity}\nb,c,10G\nc,a,10G\n")
    rows = [f"2026-03-{n:02},a,b,{n}G\n2026-03-{n:02},c,b,1G\n" for n in range(days, 0, -1)]
    (RAW / "mine/traffic.csv").write_text("time,source,destination,volume\n" + "".join(rows))


def built(split, **changes):
    settings = tiny_settings(data__train__topologies=["Goodnet"], **changes).data
    networks = build_split(settings, split, read_raw(RAW, settings.raw))
    return {network.name: network for network in networks}


def test_measured_traffic_is_split_by_time_and_passes_validation():
    drop_mine()
    for split in SPLITS:
        write_split(Path("data") / split, list(built(split).values()))
    assert validate_data(Path("data"), [], Path("docs")) > 0
    for split, days in {"train": range(1, 7), "validation": (7, 8), "later": (9, 10)}.items():
        mine = read_split(Path("data") / split)[-1]
        assert list(mine.volumes[:, 0, 1] / mine.volumes[:, 2, 1]) == list(days)
        assert mine.bounds == pytest.approx([(day + 1) / 20 for day in days])  # b has 20G to it
    assert read_manifest(Path("data/later"))["periods"] == {"mine": ["2026-03-09", "2026-03-10"]}
    assert "mine" not in built("heldout") | built("test")


def test_a_long_series_is_thinned_evenly():
    drop_mine(days=25)
    volumes = built("train", data__raw__most_matrices=3)["mine"].volumes
    assert list(volumes[:, 0, 1] / volumes[:, 2, 1]) == [1, 8, 15]


def test_repetita_files_take_the_place_of_the_zoo_network_in_its_split():
    RAW.mkdir(parents=True)
    topology, volumes = random_instance(0, 6)
    write_repetita(RAW, topology, volumes, "EliBackbone")
    write_repetita(RAW, *random_instance(1, 7), "Eli")[1].unlink()
    assert np.array_equal(built("heldout")["EliBackbone"].volumes, [volumes])
    training = built("train")
    assert list(training) == ["Goodnet", "Eli"]
    assert training["Eli"].volumes.shape == (
        8,
        7,
        7,
    )  # with no traffic of its own, it gets gravity's


def test_reading_options_come_from_the_settings():
    drop_mine(capacity="")
    with pytest.raises(InputError, match=r"data.raw.reading.mine.default_capacity"):
        built("train")
    mine = built("train", data__raw__reading={"mine": {"default_capacity": "40G"}})["mine"]
    assert mine.topology.capacities.max() == 4 * mine.topology.capacities.min()
    with pytest.raises(InputError, match="Did you mean 'mine'"):
        built("train", data__raw__reading={"mina": {}})


def test_too_few_matrices_to_split():
    drop_mine(days=2)
    with pytest.raises(InputError, match=r"mine has too few matrices with traffic \(2\)"):
        built("train")


def test_no_file_is_passed_over_in_silence():
    drop_mine()
    (RAW / "README.md").write_text("Ours.")
    assert list(find_networks(RAW)) == ["mine"]
    (RAW / "mine/traffic.csv").rename(RAW / "traffic.csv")
    with pytest.raises(InputError, match="for which network"):
        find_networks(RAW)
    (RAW / "traffic.csv").write_text("")
    with pytest.raises(InputError, match="neither a topology nor traffic"):
        find_networks(RAW)

"""Traffic that is plainly broken, from the user's files to the message."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from ruamel.yaml import YAML

from enero import InputError
from enero.datasets.generated import gravity_matrix
from enero.datasets.intake import take_in
from enero.datasets.raw import read_raw, with_settings
from enero.datasets.splits import build_split
from enero.datasets.store import SPLITS, TRAINED_SPLITS, split_hash, write_split
from enero.datasets.validation import Checker, validate_data
from tests.helpers import (
    random_instance,
    shared,
    tiny_parameters,
    tiny_settings,
    write_repetita,
)

DATA, RAW = Path("data"), Path("data/raw")
TOPOLOGY, USUAL = random_instance(0, 10)
PUBLIC = {
    "Abilene": ("cfr-rl", "Abilene", "AbileneTM-week", {"traffic_unit": "100B/5min"}),
    "GEANT": ("figret", "GEANT.json", "7-four-days.hist", {}),
}


def measured(count=40, seed=0):
    return USUAL * np.random.default_rng(seed).lognormal(0, 0.2, (count, 10, 10))


def drop(volumes, file="traffic.txt", name="mine"):
    (RAW / name).mkdir(parents=True, exist_ok=True)
    write_repetita(RAW / name, TOPOLOGY, USUAL)[1].unlink()
    np.savetxt(RAW / name / file, volumes.reshape(len(volumes), -1))


def faults(reading=None, **limits):
    settings = tiny_settings(data__raw__reading={"mine": reading or {}})
    checker, facts = Checker(Path("docs")), read_raw(RAW, settings.data.raw)["mine"].facts
    checker.check_series("mine", facts, settings.validation.model_copy(update=limits))
    return "\n".join(checker.faults)


def scaled(where, factor):
    def damage(volumes):
        volumes[where] *= factor

    return damage


def copied(where, matrix):
    def damage(volumes):
        volumes[where] = volumes[matrix]

    return damage


def busy_pair(matrices):
    def damage(volumes):
        usual = np.median(volumes, axis=0) * (1 - np.eye(volumes.shape[1]))
        source, destination = np.unravel_index(usual.argsort(axis=None)[-20], usual.shape)
        volumes[matrices, source, destination] *= 100

    return damage


# Each fault, with what the message must say of it and a setting under which it is no fault.
FAULTS = {
    "one matrix × 100": (scaled(7, 100), "line 8: time '7', total ratio", "total_factor"),
    "ten × 0.001": (scaled(slice(20, 30), 0.001), "break it: 10, such", "total_factor"),
    "one pair × 100, once": (busy_pair(7), "line 8: time '7', rising pair", "pair_factor"),
    "one pair × 100, always": (busy_pair(slice(None)), "largest pair", "pair_share"),
    "stuck": (copied(slice(5, 9), 4), "line 6: time '5', stuck on", "repeated_share"),
    "duplicate": (copied(9, 2), "line 10: time '9', copy of", "repeated_share"),
    "bits for bytes, once": (scaled(7, 8), "line 8: time '7', total ratio", "total_factor"),
    "bytes for bits, once": (scaled(7, 1 / 8), "line 8: time '7', total ratio", "total_factor"),
    "half missing": (scaled((7, slice(0, None, 2)), 0), "time '7', missing share", "pair_share"),
    "too large a unit": (scaled(slice(None), 30), "reading.mine.traffic_unit", "highest_load"),
    "too small a unit": (scaled(slice(None), 8e-4), "reading.mine.traffic_unit", "lowest_load"),
}
LAX = {"total_factor": 1e4, "pair_factor": 1e4, "pair_share": 1, "repeated_share": 0.2}
LAX |= {"highest_load": 1e3, "lowest_load": 0}


@pytest.mark.parametrize("fault", FAULTS)
def test_each_fault_names_its_line_and_its_setting(fault):
    damage, said, setting = FAULTS[fault]
    damage(volumes := measured())
    drop(volumes)
    message = faults()
    for part in (said, f"validate.{setting}", "data/raw/mine/traffic.txt, line "):
        assert part in message
    assert "parquet" not in message and " --" not in message
    assert f"validate.{setting}" not in faults(**{setting: LAX[setting]})


def test_noisy_and_gravity_traffic_pass():
    rng = np.random.default_rng(0)
    gravity = np.stack([gravity_matrix(TOPOLOGY, 0.9, rng, True) for _ in range(60)])
    for volumes in (measured(), gravity):
        drop(volumes)
        assert faults() == ""


def test_a_pair_that_bursts_passes_and_one_that_slips_twice_does_not():
    volumes = measured(200)
    pair = np.unravel_index((USUAL * (1 - np.eye(10))).argsort(axis=None)[-20], USUAL.shape)
    bursting, slipping = volumes.copy(), volumes.copy()
    bursting[50:56, *pair] *= [10, 1, 50, 90, 15, 1]
    assert bursting[53][pair] > 0.4 * bursting[53].sum()
    drop(bursting)
    assert faults() == ""
    bursting[120][pair] *= 1000
    drop(bursting)
    assert "line 121: time '120', rising pair" in faults()
    slipping[[50, 120], *pair] *= 100
    drop(slipping)
    assert "line 51: time '50', rising pair" in faults()


def test_pairs_that_come_and_go_are_not_missed():
    volumes = measured(200)
    drop(volumes * (np.random.default_rng(1).random(volumes.shape) < 0.6))
    assert "missing share" not in faults()


@pytest.mark.parametrize("network", PUBLIC)
@pytest.mark.long
def test_real_series_pass_and_fail_once_damaged(network):
    folder, topology, traffic, reading = PUBLIC[network]
    source = shared(f"data/{folder}")
    (RAW / "mine").mkdir(parents=True)
    for name in (topology, traffic):
        shutil.copyfile(source / name, RAW / "mine" / name)
    assert faults(reading) == ""
    if reading:
        assert "data.raw.reading.mine.traffic_unit" in faults()
    rows = np.loadtxt(source / traffic)[:48]
    size = round(rows.shape[1] ** 0.5)
    for damage, said, _ in list(FAULTS.values())[:-2]:
        damage(volumes := rows.reshape(-1, size, size).copy())
        np.savetxt(RAW / "mine" / traffic, volumes.reshape(rows.shape))
        assert said in faults(reading)


def test_a_matrix_that_no_split_keeps_fails_and_the_users_files_are_named(tiny_data):
    def prepare():
        raw = read_raw(RAW, settings.data.raw)
        for split in TRAINED_SPLITS:
            write_split(DATA / split, build_split(settings.data, split, raw))
        return [split_hash(DATA / split) for split in SPLITS]

    changes = {"data__raw__most_matrices": 2, "validate__total_factor": 50}
    settings, volumes = tiny_settings(**changes), measured()
    YAML().dump(tiny_parameters(**changes), Path("params.yaml"))
    shutil.copytree(tiny_data, DATA)
    drop(volumes, name="Colt")
    before = prepare()
    volumes[7] *= 1000
    drop(volumes, name="Colt")
    assert prepare() == before
    with pytest.raises(InputError) as raised:
        validate_data(DATA, ["Colt"], Path("docs"))
    message = str(raised.value)
    for part in ("within 50 times", "Colt/traffic.txt, line 8", "Colt/net.graph", ".reserved"):
        assert part in message
    assert message.count("Expected that") == 2
    assert "parquet" not in message
    assert "series." in Path("docs/index.html").read_text()

    shutil.rmtree(RAW / "Colt")
    prepare()
    for path in tiny_data.glob("*/*.*"):
        assert (DATA / path.relative_to(tiny_data)).read_bytes() == path.read_bytes()
    assert len(list(DATA.glob("*/*.*"))) == len(list(tiny_data.glob("*/*.*")))


def test_intake_measures_every_new_matrix_against_the_accepted_traffic():
    settings, ledger = tiny_settings(drift__quiet_seconds=0, drift__matrices=2), Path("ledger.json")
    drop(measured(), "tm1")
    take_in(RAW, ledger, settings).record(ledger)
    spiked, stuck = measured(6, 1), measured(6, 2)
    spiked[1] *= 100
    stuck[2] = stuck[1]
    new = {"tm2": measured(6, 3), "tm20": spiked, "tm3": stuck}
    for name, volumes in (new | {"tm4": measured(250, 4) / 50, "tm5": measured(1, 5) / 50}).items():
        drop(volumes, name)
    arrivals = take_in(RAW, ledger, settings)
    reports = {path.name: why for path, why in arrivals.set_aside.items()}
    assert reports.keys() == {"tm20", "tm3", "tm4", "tm5"}
    assert "mine/tm20, line 2" in reports["tm20"] and "tm4" not in reports["tm20"]
    assert "mine/tm3, line 3" in reports["tm3"]
    assert "break it: 250," in reports["tm4"]
    assert np.allclose(arrivals.networks[0].volumes, new["tm2"][-2:])


def test_messages_and_notes_name_settings_and_no_flag():
    drop(measured(3))
    with pytest.raises(InputError, match=r"^data.raw.reading.mine.links is 'twice'"):
        faults({"links": "twice"})
    settings = tiny_settings(data__raw__reading={"mine": {"capacity_unit": "Mbps"}}).data.raw
    assert "give data.raw.reading.mine.traffic_unit." in " ".join(
        note.text for note in read_raw(RAW, settings)["mine"].notes
    )
    assert with_settings("a--links.csv: Give less, or choose a part with --matrix.", "x") == (
        "a--links.csv: Give less."
    )

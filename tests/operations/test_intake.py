import shutil
from pathlib import Path

import pytest

from enero import InputError
from enero.agents.catalogue import SHIPPED, load_model
from enero.datasets.intake import take_in
from enero.settings import load_settings
from enero.training.warm_start import start_from
from tests.helpers import ROOT, hand_made_model, tiny_settings
from tests.pipeline.test_raw import RAW, drop_mine

SETTINGS, LEDGER = tiny_settings(drift__quiet_seconds=0, drift__matrices=4), Path("ledger.json")
HEADER = "time,source,destination,volume\n"


def test_new_traffic_is_scored_once():
    drop_mine()
    arrivals = take_in(RAW, LEDGER, SETTINGS)
    (mine,) = arrivals.networks
    assert mine.bounds == pytest.approx([0.4, 0.45, 0.5, 0.55])  # days 7 to 10
    arrivals.record(LEDGER)
    assert take_in(RAW, LEDGER, SETTINGS).networks == []
    (RAW / "mine/april.csv").write_text(f"{HEADER}2026-04-01,a,b,3G\n")
    assert take_in(RAW, LEDGER, SETTINGS).networks[0].bounds == pytest.approx([0.15])


def test_bad_files_are_set_aside_whole_with_their_reports():
    drop_mine()
    bad = {
        "negative.csv": (f"{HEADER}2026-04-01,a,b,-3G\n", "-3G"),
        "stranger.csv": (f"{HEADER}2026-04-02,a,bb,3G\n", "Did you mean 'b'"),
        "units.csv": (f"{HEADER}2026-04-03,a,b,3000000G\n", "unit"),
        "zero.csv": (f"{HEADER}2026-04-04,a,b,0\n", "no traffic"),
        "empty.csv": ("", "neither a topology nor traffic"),
    }
    for name, (text, _) in bad.items():
        (RAW / "mine" / name).write_text(text)
    arrivals = take_in(RAW, LEDGER, SETTINGS)
    assert {path.name for path in (RAW / "mine").iterdir()} == {"links.csv", "traffic.csv"}
    assert len(arrivals.networks[0].volumes) == 4
    (folder,) = Path("data/set_aside").glob("*/mine")
    for name, (text, cause) in bad.items():
        assert (folder / name).read_text() == text
        assert cause in (folder / f"{name}.report.txt").read_text()


def test_files_that_were_accepted_are_never_moved():
    drop_mine()
    take_in(RAW, LEDGER, SETTINGS).record(LEDGER)
    shutil.copy(RAW / "mine/links.csv", RAW / "mine/more.csv")
    with pytest.raises(InputError, match="for which network"):
        take_in(RAW, LEDGER, SETTINGS)
    assert (RAW / "mine/traffic.csv").exists()


def test_a_warm_start_changes_only_what_it_must():
    parameters = Path(shutil.copy(ROOT / "params.yaml", "."))
    before = load_settings(parameters)
    start_from(parameters, "models:/enero/3", load_model(SHIPPED).policy)
    assert load_settings(parameters) == before.changed({"train.start_from": "models:/enero/3"}, "")
    assert "# Mbit/s" in parameters.read_text()
    start_from(parameters, "models:/enero/4", hand_made_model(1).policy)
    assert (load_settings(parameters).agent.width, load_settings(parameters).agent.rounds) == (1, 1)

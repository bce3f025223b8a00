"""Long routes, adjacency segments and splits as configuration."""

import json
from pathlib import Path

import pytest

from enero import InputError, export_plan
from enero.export.inventory import read_inventory
from tests.export.exporting import INVENTORY, VENDORS, commands, exported, of_head_ends, write_plan

LINKS = [{"source": "Lyon", "destination": "Milan"}] * 2
WITH_LABELS = INVENTORY.replace("Lyon: {", "Lyon: {adjacency_sids: {Milan (link 1): 15007}, ")
LONG = ["Lyon", "Milan", "Zurich", "Munich", "Prague"]


def plan_of(*paths, **more):
    plan = write_plan([], format=2, links=LINKS, **more)
    rows = [
        {"source": "London", "destination": "Berlin", "via": via, "share": x} for via, x in paths
    ]
    plan.write_text(plan.read_text().replace('"tunnels": []', f'"tunnels": {json.dumps(rows)}', 1))
    return plan


def lines(vendor, plan, word):
    _, text = min(of_head_ends(exported(vendor, WITH_LABELS, plan)).items())
    return [line for line in commands(text) if word in line]


def label(name):
    Path("own.yaml").write_text(INVENTORY)
    return 16000 + read_inventory(Path("own.yaml")).routers[name].sid_index


@pytest.mark.parametrize("vendor", ["frr", "iosxr", "junos"])
def test_labels_come_in_the_order_of_the_route(vendor):
    for via, labels in (
        (LONG, list(map(label, LONG))),
        ([{"link": 1}], [label("Lyon"), 15007]),
    ):
        written = [line.split()[-3:] for line in lines(vendor, plan_of((via, 1)), " label ")]
        assert [int(words[-1]) for words in written] == [*labels, label("Berlin")]


def into_milan(source="London", **more):
    tunnel = {"source": source, "destination": "Milan", "via": [{"link": 1}]}
    plan = {"format": 2, "tunnels": [tunnel], "links": LINKS, **more}
    Path("plan.json").write_text(json.dumps(plan))
    return Path("plan.json")


@pytest.mark.parametrize(
    ("vendor", "source", "labels"),
    [(x, "London", [16013, 15007]) for x in VENDORS] + [(x, "Lyon", [15007]) for x in VENDORS[1:]],
)
def test_an_adjacency_into_the_destination_is_the_last_label(vendor, source, labels):
    assert [int(x.split()[-1]) for x in lines(vendor, into_milan(source), " label ")] == labels


def test_no_router_reads_its_own_sid_after_an_adjacency():
    written = lines("frr", plan_of(([{"link": 1}, "Milan"], 1)), " label ")
    assert [int(line.split()[-1]) for line in written] == [16013, 15007, 16007]


def test_frr_takes_no_tunnel_that_starts_with_its_own_adjacency():
    with pytest.raises(InputError, match="keeps such a policy up when that link fails"):
        lines("frr", into_milan("Lyon"), "label")


@pytest.mark.parametrize(("source", "is_watched"), [("London", True), ("Lyon", False)])
def test_an_adjacency_that_the_head_end_cannot_see_is_watched(source, is_watched):
    assert bool(lines("iosxr", into_milan(source), "invalidation-action")) == is_watched


@pytest.mark.parametrize("vendor", VENDORS)
def test_an_ipv6_policy_needs_the_ipv6_label_of_its_last_adjacency(vendor):
    dual = "import_policy6: none\nbgp_neighbors6: [SIX]\n" + WITH_LABELS
    dual = dual.replace("Milan: {", "Milan: {loopback6: '2001:db8::12', sid_index6: 112, ")
    dual = dual.replace("Lyon: {", "Lyon: {loopback6: '2001:db8::13', sid_index6: 113, ")
    with pytest.raises(InputError, match="'adjacency_sids6' lacks"):
        exported(vendor, dual, into_milan())
    dual = dual.replace("Lyon: {", "Lyon: {adjacency_sids6: {Milan (link 1): 15067}, ")
    _, text = min(of_head_ends(exported(vendor, dual, into_milan())).items())
    labels = [int(line.split()[-1]) for line in commands(text) if " label " in line]
    assert labels == [16013, 15007, 16113, 15067]


def test_a_split_is_weighted_segment_lists_where_the_vendor_has_them():
    plan = plan_of((["Lyon"], 0.75), ([], 0.25))
    assert lines("iosxr", plan, "weight") == ["weight 3", "weight 1"]
    assert [line.split()[-1] for line in lines("junos", plan, "primary")] == ["3", "1"]
    assert lines("junos", plan, "-2 hop")[0].endswith(f"hop30 label {label('Berlin')}")
    with pytest.raises(InputError, match="FRR takes only one segment list"):
        exported("frr", WITH_LABELS, plan)


def test_a_simpler_policy_takes_out_what_the_deployed_one_had():
    paths = (LONG, 0.5), (["Paris"], 0.5)
    rows = [
        {"source": "London", "destination": "Berlin", "via": via, "share": x} for via, x in paths
    ]
    plan = plan_of((["Lyon"], 1), deployed={"tunnels": rows, "metric_changes": []})
    assert lines("frr", plan, "no index") == [f"no index {index}" for index in (20, 22, 24, 26)]
    assert [line.endswith("-2") for line in lines("iosxr", plan, "no explicit")] == [True]


def test_the_template_asks_for_an_adjacencys_label_and_the_export_needs_it():
    export_plan(plan := plan_of(([{"link": 0}], 1)), template=Path("blank.yaml"))
    assert "adjacency_sids:\n      Milan (link 0):" in Path("blank.yaml").read_text()
    with pytest.raises(InputError, match=r"'adjacency_sids' lacks 'Milan \(link 0\)'"):
        exported("frr", WITH_LABELS, plan)

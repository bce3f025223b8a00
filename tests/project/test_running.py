import json
import re
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import enero
from enero.project.today import Today
from tests.project import conftest
from tests.project.conftest import write_project

IOSXR = """RP/0/RP0/CPU0:a#show running-config
Building configuration...
hostname a
segment-routing
 global-block 16000 23999
 traffic-eng
  segment-list name OLD
   index 10 mpls label 16002
  !
  segment-list BY-C
   index 20 mpls label 16004
   index 10 mpls label 16003
  !
  policy gold
   color 7 end-point ipv4 192.0.2.4
   candidate-paths
    preference 50
     explicit segment-list OLD
     !
    !
    preference 200
     explicit segment-list BY-C
     !
    !
   !
  !
  policy idle
   shutdown
   color 7 end-point ipv4 192.0.2.3
   candidate-paths
    preference 100
     explicit segment-list OLD
end
"""
FORMAL = """hostname a.example.net
segment-routing traffic-eng segment-list BY-C index 10 address ipv4 192.0.2.3
segment-routing traffic-eng policy gold color 7 end-point ipv4 192.0.2.4
segment-routing traffic-eng policy gold candidate-paths preference 9 explicit segment-list BY-C
"""
FRR = """frr version 10.2.1
hostname A
!
segment-routing
 traffic-eng
  segment-list BY-C
   index 10 nai prefix 192.0.2.3/32 algorithm 0
   index 20 mpls label 16004
  exit
  policy color 7 endpoint 192.0.2.4
   name gold
   candidate-path preference 10 name spare dynamic
   exit
   candidate-path preference 100 name main explicit segment-list BY-C
  exit
 exit
exit
"""
JUNOS = """## Last commit: 2026-12-01 10:00:00 UTC by noc
system {
    host-name a-re0;
}
protocols {
    source-packet-routing {
        segment-list BY-C {
            z label 16003;
            y label 16004;
        }
        segment-list OLD {
            z label 16002;
        }
        source-routing-path gold {
            to 192.0.2.4;
            primary {
                BY-C;
                inactive: OLD;
            }
            secondary {
                OLD;
            }
        }
    }
}
"""
SET = """noc@a> show configuration | display set
set groups spare protocols source-packet-routing source-routing-path gold primary OLD
set protocols source-packet-routing segment-list OLD hop1 label 16002
set protocols source-packet-routing segment-list BY-C hop1 ip-address 192.0.2.3
set protocols source-packet-routing source-routing-path gold to 192.0.2.4
set protocols source-packet-routing source-routing-path gold primary BY-C
set protocols source-packet-routing source-routing-path idle to 192.0.2.3
set protocols source-packet-routing source-routing-path idle primary OLD
deactivate protocols source-packet-routing source-routing-path idle
"""
SAMPLES = [
    IOSXR,
    IOSXR.replace("\n", "\r\n"),
    FORMAL,
    FRR,
    JUNOS,
    SET,
    "source,destination,via,name\na,d,c,gold\n",
    "\ufeffPolicies\n\nName;Head-end;Endpoint;Segment list;Status\n"
    "gold;A;192.0.2.4;16003 16004;Up\nx;a;c;b;down",
]


def running(text):
    Path("configs").mkdir(exist_ok=True)
    Path("configs/saved.txt").write_bytes(text.encode())
    write_project("running: configs", "liveness: true")
    return Today.of(".").running


@pytest.mark.parametrize("text", SAMPLES)
def test_every_form_gives_the_policy_that_is_in_force(text, small):
    found = running(text)
    assert found.differences == ["a -> d by c is not in the record (gold)"] and not found.notes
    assert enero.check().figures()["mlu"] == 0.6
    with pytest.raises(enero.InputError, match="enero accept running"):
        enero.plan()
    enero.accept(".", "running")
    assert not enero.check().must_act
    (tunnel,) = enero.read_plan("state/deployed.json").tunnels
    assert (tunnel.name, tunnel.foreign) == ("gold", True)


@pytest.mark.parametrize("hop", ["mpls label 15002", "mpls adjacency 10.0.0.3"])
def test_a_links_label_or_address_is_an_adjacency_segment(hop, small):
    (tunnel,) = running(IOSXR.replace("mpls label 16003", hop)).deployed.tunnels
    link = enero.check().standing.plan.links[tunnel.via[0].link]
    assert (link.source, link.destination) == ("a", "c")


@pytest.mark.parametrize("vendor", ["frr", "iosxr", "junos"])
def test_what_enero_exports_reads_back_as_the_record(vendor, small):
    tunnels = [
        {"source": "a", "destination": "d", "via": ["b", "c"]},
        {"source": "a", "destination": "b", "via": ["c"]},
    ]
    if vendor != "frr":
        tunnels[0]["share"] = 1 / 3
        tunnels.append({"source": "a", "destination": "d", "via": [], "share": 2 / 3})
    plan = {"format": 2, "tunnels": [x | {"name": "enero"} for x in tunnels]}
    Path("plan.json").write_text(json.dumps(plan))
    enero.accept(".", "plan.json")
    inventory = Today.of(".").project.inventory(None)
    files = enero.export_plan(
        plan, to=vendor, inventory=inventory, output="out", liveness=False
    ).files
    (text,) = (files[path] for path in files if path.with_suffix("") == Path("out/a-1"))
    text = ("set system host-name a\n" if vendor == "junos" else "hostname a\n") + text
    assert running(text).differences == []
    by_d = running(text.replace("16003", "16004")).differences
    assert by_d[0] == "a -> b goes by d, and in the record by c" and len(by_d) == 2
    assert running("hostname a\n").differences == [
        f"a -> {x} is missing on its router" for x in "bd"
    ]
    assert running("hostname b\n").notes[0].code == "routers-unread"


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [("explicit segment-list BY-C", "dynamic", "dynamic"), ("16003", "16099", "label 16099")],
)
def test_a_policy_that_cannot_be_placed_is_named(old, new, said, small):
    (note,) = running(IOSXR.replace(old, new)).notes
    assert (
        note.code == "policy-left-out" and "saved.txt, line 14" in note.text and said in note.text
    )


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("Dear NOC,\nplease check.\n", "no configuration of FRR"),
        ("source,destination,via\na,d,x\n", "line 2: The topology has no node 'x'"),
        ("source,destination,via\na,d,b,c\n", "line 2: It has more cells"),
        (JUNOS[:-12], "ends inside"),
        (IOSXR.replace("  policy gold", " --More--   policy gold"), "pager"),
        (FORMAL + FRR, "several routers"),
        ("hostname switch9\n", "no configuration of a router in the topology"),
    ],
)
def test_a_file_that_could_be_misread_is_refused(text, said, small):
    with pytest.raises(enero.InputError, match=said):
        running(text)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=120)
@given(
    st.sampled_from(SAMPLES),
    st.integers(0, 600),
    st.integers(0, 30),
    st.text(' {};"0\nxé,', max_size=3),
)
def test_damage_gives_no_traceback(small, text, at, length, junk):
    try:
        found = running(text[:at] + junk + text[at + length :])
    except enero.InputError:
        return
    assert len(found.differences) == len({x.ends for x in found.deployed.tunnels})


@pytest.mark.parametrize("vendor", ["iosxr-srv6", "junos-srv6"])
def test_an_srv6_export_reads_back_too(vendor, small, monkeypatch):
    keys = r"sid_index: \1, loopback6: '2001:db8::\1', locator: 'fcbb:bb00:\1::/48'"
    inventory = re.sub(r"sid_index: (\d)", keys, conftest.INVENTORY) + "  locator_name: MAIN\n"
    monkeypatch.setattr(conftest, "INVENTORY", inventory)
    write_project(f"vendor: {vendor.upper()}")
    assert enero.check().standing.mlu == pytest.approx(1.2 * 1.05)  # with the headers
    tunnel = {"source": "a", "destination": "d", "via": ["c"], "name": "enero"}
    Path("plan.json").write_text(json.dumps({"format": 2, "tunnels": [tunnel]}))
    enero.accept(".", "plan.json")
    project = Today.of(".").project
    options = {"to": project.vendor, "inventory": project.inventory(None), "output": "out"}
    files = enero.export_plan("plan.json", **options).files
    (text,) = (files[path] for path in files if path.parent.name == "out")
    text = ("set system host-name a\n" if "junos" in vendor else "hostname a\n") + text
    assert running(text).differences == []
    by_b = running(text.replace("fcbb:bb00:3::", "fcbb:bb00:2::")).differences
    assert by_b == ["a -> d goes by b, and in the record by c"]

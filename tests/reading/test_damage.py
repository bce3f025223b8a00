import io
import re
import zipfile

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from enero import InputError
from enero.inputs.sources import as_series, as_topology
from enero.support.text import BYTES
from tests.reading.samples import BOOK, TOPOLOGIES, TRAFFIC, npy, saved, series_of, topology_of

PATCHES = st.binary(max_size=4) | st.sampled_from(
    [
        *(bytes([mark]) for mark in b'\n\r ,;"[]{}()<>&#-.0a'),
        *(b"", b"nan", b"inf", b"1e999", b"1e308", b"null", b"true", b"[]", b"{}", b'""', b"10G"),
        *(b"9" * 400, b"9" * 5000, b"\\ud800", "²".encode(), b"31/02/2024", b"-1", b"2.5"),
    ]
)
EDITS = st.lists(
    st.tuples(st.integers(0, 2000), st.integers(0, 4), PATCHES), min_size=1, max_size=3
)
fuzzing = settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])


def damaged(content, edits):
    """Whole words are replaced, so that most of the damage gets past the syntax."""
    data = content.encode() if isinstance(content, str) else content
    words = re.findall(rb"\w+|\W", data)
    for start, length, patch in edits:
        start %= len(words) + 1
        words[start : start + length] = [patch]
    return b"".join(words)


@pytest.mark.parametrize("form", TOPOLOGIES)
@fuzzing
@given(edits=EDITS)
def test_a_damaged_topology_gives_a_network_or_our_own_error(form, edits):
    try:
        topology = topology_of(damaged(TOPOLOGIES[form], edits))
    except InputError as error:
        assert str(error).startswith("network")
    else:
        assert len(set(topology.labels)) == topology.node_count > 1


@pytest.mark.parametrize("form", TRAFFIC)
@fuzzing
@given(edits=EDITS)
def test_damaged_traffic_gives_a_series_or_our_own_error(form, edits):
    try:
        series = series_of(damaged(TRAFFIC[form], edits))
    except InputError as error:
        assert str(error).startswith("traffic")
    else:
        assert series.volumes.shape == (len(series.times), 4, 4)
        assert np.isfinite(series.volumes).all() and series.volumes.min() == 0


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('<!DOCTYPE g [<!ENTITY a "b">]><graphml>&a;</graphml>', "never expanded"),
        ("<graphml>" + "<a>" * 200, "levels of nesting"),
        ("graph [" + " a [" * 200, "levels of nesting"),
        ("[" * 200 + "]" * 200, "levels of nesting"),
        ("[" * 100_000, "nests too deeply"),
        ("graph [" + " node [ ]" * 10_001, "10,000 nodes"),
        ("src,dst,bw\n" + "".join(f"{i},{i + 1},1\n" for i in range(10_000)), "10,000 nodes"),
    ],
    ids=lambda value: value[:12],
)
def test_limits(content, message):
    with pytest.raises(InputError, match=message):
        topology_of(content)


def test_a_huge_file_is_refused_unread():
    with saved("").open("wb") as file:
        file.truncate(BYTES.most + 1)
    with pytest.raises(InputError, match="bytes in a file"):
        as_topology("input")


def test_a_workbook_is_measured_unpacked(monkeypatch):
    monkeypatch.setattr("enero.inputs.files.workbooks.BYTES", BYTES._replace(most=100_000))
    packed = io.BytesIO(BOOK)
    with zipfile.ZipFile(packed, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("filler", bytes(100_000))
    with pytest.raises(InputError, match="unpacked"):
        topology_of(packed.getvalue())


def test_a_few_rows_cannot_ask_for_a_huge_series():
    chain = topology_of("src,dst,bw\n" + "".join(f"{i},{i + 1},1\n" for i in range(2000)))
    rows = saved("time,src,dst,volume\n" + "".join(f"{time},0,1,1\n" for time in range(100)))
    with pytest.raises(InputError, match=r"cells in a series.*--matrix"):
        as_series(rows, chain)


@pytest.mark.parametrize(
    "content",
    [
        npy(np.array([{}], object)),
        npy(np.zeros((1, 4, 4))).replace(b"(1, 4, 4), }" + b" " * 11, b"(100000000000, 4, 4), }"),
    ],
    ids=["pickle", "promise"],
)
def test_an_npy_file_is_never_unpickled_or_believed(content):
    with pytest.raises(InputError, match=r"not an intact \.npy"):
        series_of(content)

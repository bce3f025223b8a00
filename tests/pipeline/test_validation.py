import shutil

import numpy as np
import pandas as pd
import pytest

from enero import InputError
from enero.datasets import facts, suites
from enero.datasets.store import SCHEMAS, SPLITS, table_path
from enero.datasets.validation import Checker, validate_data


@pytest.fixture
def splits(tiny_data):
    return {
        split: {table: pd.read_parquet(table_path(tiny_data / split, table)) for table in SCHEMAS}
        for split in SPLITS
    }


def faults(tmp_path, frame, suite):
    checker = Checker(tmp_path / "docs")
    checker.check("suite", tmp_path / "table.parquet", frame, suite)
    return "\n".join(checker.faults)


def first(column, value):
    return lambda frame: frame.assign(**{column: frame[column].where(frame.index != 0, value)})


def repeat_a_row(frame):
    return pd.concat([frame, frame.head(1)], ignore_index=True)


@pytest.mark.parametrize("table", SCHEMAS)
def test_each_shape_expectation_can_fail(tmp_path, splits, table):
    frame, suite = splits["test"][table], suites.shape_suite
    nulls = faults(tmp_path, frame.reindex([*frame.index, -1]), suite(table))
    wrong_types = faults(tmp_path, frame.astype(bool), suite(table))
    for column, kind in SCHEMAS[table].items():
        assert f"that {column} has no nulls" in nulls
        assert f"that {column} is {kind}" in wrong_types
    assert "the columns are right" in faults(tmp_path, frame.drop(columns="topology"), suite(table))
    assert "the table has rows" in faults(tmp_path, frame.head(0), suite(table))


CONTENT_FAULTS = [
    ("nodes", "nodes", repeat_a_row, "no node is repeated"),
    ("nodes", "nodes", first("label", "Chicago"), "no label is repeated"),
    ("nodes", "nodes", first("node", 99), "nodes are numbered from 0 with no hole"),
    ("links", "links", first("capacity", 0.0), "capacity is finite and positive"),
    ("links", "links", first("capacity", np.inf), "capacity is finite and positive"),
    ("links", "links", first("weight", -1.0), "weight is finite and positive"),
    ("links", "links", first("source", 99), "the source is a known node"),
    ("links", "links", first("destination", -1), "the destination is a known node"),
    ("links", "links", first("destination", 0), "the source is not the destination"),
    ("demands", "demands", first("volume", -1.0), "volume is finite and not negative"),
    ("demands", "demands", first("volume", np.inf), "volume is finite and not negative"),
    ("demands", "demands", first("source", 99), "the source is a known node"),
    ("demands", "demands", first("destination", 99), "the destination is a known node"),
    ("demands", "demands", first("destination", 0), "the source is not the destination"),
    ("demands", "demands", repeat_a_row, "no pair is repeated"),
    ("demands", "demands", first("matrix", 99), "the matrix is listed in matrices.parquet"),
    ("links", "demands", lambda links: links.query("destination != 0"), "every demand has a path"),
    ("matrices", "matrices", first("lower_bound", 0.0), "lower_bound is finite and positive"),
    ("matrices", "matrices", repeat_a_row, "no matrix is repeated"),
    ("demands", "matrices", lambda flows: flows.query("matrix > 0"), "every matrix has traffic"),
]


@pytest.mark.parametrize(("edited", "checked", "damage", "expected"), CONTENT_FAULTS)
def test_a_content_expectation_fails(tmp_path, splits, edited, checked, damage, expected):
    tables = splits["test"] | {edited: damage(splits["test"][edited])}
    frame = facts.with_facts(tables)[checked]
    assert f"Expected that {expected}" in faults(tmp_path, frame, suites.content_suite(checked))


def test_no_content_expectation_is_untested():
    written = {
        (table, each.description) for table in SCHEMAS for each in suites.content_suite(table)
    }
    assert written == {(checked, expected) for _, checked, _, expected in CONTENT_FAULTS}


@pytest.mark.parametrize(
    ("split", "name", "expected"),
    [
        ("test", "Goodnet2011", "no operator's network is in two splits"),
        ("heldout", "Colt", "reserved networks are only in the test split"),
        ("validation", "Other", "validation uses only training topologies"),
        ("train", "Other", "no topology is in two splits under two names"),
    ],
)
def test_a_leaked_topology_fails(tmp_path, splits, split, name, expected):
    splits[split]["links"] = splits["test"]["links"].assign(topology=name)
    frame = facts.split_topologies(splits, ["Colt"])
    assert expected in faults(tmp_path, frame, suites.topology_split_suite())


def test_a_scaled_copy_of_a_training_matrix_fails(tmp_path, splits):
    leaked = splits["train"]["demands"].query("matrix == 1")
    splits["validation"]["demands"] = leaked.assign(matrix=0, volume=leaked["volume"] * 3)
    message = faults(tmp_path, facts.split_matrices(splits), suites.matrix_split_suite())
    assert "no matrix is in two splits" in message


def test_a_failure_names_file_expectation_and_rows_and_still_writes_docs(tiny_data, tmp_path):
    data = shutil.copytree(tiny_data, tmp_path / "data")
    path = table_path(data / "heldout", "links")
    first("capacity", -777.0)(pd.read_parquet(path)).to_parquet(path)
    with pytest.raises(InputError) as raised:
        validate_data(data, [], tmp_path / "docs")
    for part in (str(path), "expect_column_values_to_be_between", "EliBackbone", "-777"):
        assert part in str(raised.value)
    assert str(raised.value).count("Expected that") == 1
    assert "heldout.links" in (tmp_path / "docs" / "index.html").read_text()

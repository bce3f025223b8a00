"""What the datasets must be like, as Great Expectations."""

import sys
from typing import Any

import great_expectations.expectations as gxe

from enero.datasets.store import SCHEMAS

Expectation = Any


def shape_suite(table: str) -> list[Expectation]:
    """Checked first: the other suites rely on it."""
    schema = SCHEMAS[table]
    return [
        gxe.ExpectTableColumnsToMatchSet(
            column_set=list(schema), description="the columns are right"
        ),
        gxe.ExpectTableRowCountToBeBetween(min_value=1, description="the table has rows"),
        *(
            gxe.ExpectColumnValuesToNotBeNull(column=column, description=f"{column} has no nulls")
            for column in schema
        ),
        *(
            gxe.ExpectColumnValuesToBeOfType(
                column=column, type_=kind, description=f"{column} is {kind}"
            )
            for column, kind in schema.items()
        ),
    ]


def content_suite(table: str) -> list[Expectation]:
    ends = [
        _always("source_is_known", "the source is a known node"),
        _always("destination_is_known", "the destination is a known node"),
        _always("ends_differ", "the source is not the destination"),
    ]
    return {
        "nodes": [
            _unique(["topology", "node"], "no node is repeated"),
            _unique(["topology", "label"], "no label is repeated"),
            _always("is_numbered_from_zero", "nodes are numbered from 0 with no hole"),
        ],
        # Links may repeat a pair: parallel links are separate links.
        "links": [_finite("capacity", positive=True), _finite("weight", positive=True), *ends],
        "demands": [
            _finite("volume", positive=False),
            *ends,
            _unique(["topology", "matrix", "source", "destination"], "no pair is repeated"),
            _always("is_routable", "every demand has a path"),
            _always("matrix_is_listed", "the matrix is listed in matrices.parquet"),
        ],
        "matrices": [
            _finite("lower_bound", positive=True),
            _unique(["topology", "matrix"], "no matrix is repeated"),
            _always("has_traffic", "every matrix has traffic"),
        ],
    }[table]


def topology_split_suite() -> list[Expectation]:
    return [
        _always("splits_with_operator", "no operator's network is in two splits", 1),
        _always("splits_with_wiring", "no topology is in two splits under two names", 1),
        _always("is_reserved_for_testing", "reserved networks are only in the test split", False),
        _always("validates_a_training_topology", "validation uses only training topologies"),
    ]


def matrix_split_suite() -> list[Expectation]:
    return [_always("splits_with_matrix", "no matrix is in two splits", 1)]


def _always(column: str, description: str, value: object = True) -> Expectation:
    return gxe.ExpectColumnValuesToBeInSet(
        column=column, value_set=[value], description=description
    )


def _unique(columns: list[str], description: str) -> Expectation:
    return gxe.ExpectCompoundColumnsToBeUnique(column_list=columns, description=description)


def _finite(column: str, positive: bool) -> Expectation:
    return gxe.ExpectColumnValuesToBeBetween(
        column=column,
        min_value=0,
        strict_min=positive,
        max_value=sys.float_info.max,
        description=f"{column} is finite and {'positive' if positive else 'not negative'}",
    )

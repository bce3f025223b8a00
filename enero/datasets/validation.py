"""Runs the suites over the splits, and writes Data Docs."""

from pathlib import Path
from typing import Any

import great_expectations as gx
import pandas as pd
from great_expectations.data_context.types.base import (
    DataContextConfig,
    InMemoryStoreBackendDefaults,
    ProgressBarsConfig,
)

from enero.datasets import facts, suites
from enero.datasets.store import SCHEMAS, SPLITS, read_manifest, table_path
from enero.network.errors import InputError

_SAMPLE_ROWS = 5


def validate_data(data: Path, reserved: list[str], docs: Path) -> int:
    """Returns how many expectations held. Where any fails, the error lists each that did."""
    present = [split for split in SPLITS if split != "later" or (data / split).exists()]
    splits = {split: _read_tables(data / split) for split in present}
    checker = Checker(docs)
    checker.check_tables(data, splits)
    if not checker.faults:
        topologies = facts.split_topologies(splits, reserved)
        place = table_path(data / "*", "links")
        checker.check("splits.topologies", place, topologies, suites.topology_split_suite())
        place, matrices = table_path(data / "*", "demands"), facts.split_matrices(splits)
        checker.check("splits.matrices", place, matrices, suites.matrix_split_suite())
    checker.context.build_data_docs()
    if checker.faults:
        remedy = (
            f"Mend the data, or `data` in params.yaml. The full report is {docs / 'index.html'}."
        )
        raise InputError("\n\n".join([*checker.faults, remedy]))
    return checker.checked


def validate_split(folder: Path, docs: Path) -> None:
    """Its shape and content, but not what it shares with other splits."""
    checker = Checker(docs)
    checker.check_tables(folder.parent, {folder.name: _read_tables(folder)})
    if checker.faults:
        raise InputError("\n\n".join(checker.faults))


class Checker:
    def __init__(self, docs: Path) -> None:
        site = {
            "class_name": "SiteBuilder",
            "show_how_to_buttons": False,
            "site_index_builder": {"class_name": "DefaultSiteIndexBuilder"},
            "store_backend": {
                "class_name": "TupleFilesystemStoreBackend",
                "base_directory": str(docs.resolve()),
            },
        }
        config = DataContextConfig(
            store_backend_defaults=InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
            data_docs_sites={"datasets": site},
            analytics_enabled=False,
            progress_bars=ProgressBarsConfig(globally=False),
        )
        self.context = gx.get_context(project_config=config, mode="ephemeral")
        self.source = self.context.data_sources.add_pandas("datasets")
        self.faults: list[str] = []
        self.checked = 0

    def check_tables(self, data: Path, splits: dict[str, facts.Tables]) -> None:
        for split, tables in splits.items():
            for table, frame in tables.items():
                place = table_path(data / split, table)
                self.check(f"{split}.{table}.shape", place, frame, suites.shape_suite(table))
        for split, tables in () if self.faults else splits.items():
            for table, frame in facts.with_facts(tables).items():
                place = table_path(data / split, table)
                self.check(f"{split}.{table}", place, frame, suites.content_suite(table))

    def check(self, name: str, place: Path, frame: pd.DataFrame, expectations: list[Any]) -> None:
        batch = self.source.add_dataframe_asset(name).add_batch_definition_whole_dataframe("all")
        suite = self.context.suites.add(gx.ExpectationSuite(name, expectations))
        definition = gx.ValidationDefinition(name=name, data=batch, suite=suite)
        outcome = self.context.validation_definitions.add(definition).run(
            batch_parameters={"dataframe": frame}, run_id=gx.RunIdentifier("validate")
        )
        self.checked += len(outcome.results)
        self.faults += [_fault(place, frame, each) for each in outcome.results if not each.success]


def _fault(place: Path, frame: pd.DataFrame, outcome: Any) -> str:
    expectation, result = outcome.expectation_config, outcome.result
    rows = result.get("partial_unexpected_index_list")
    if rows:
        found = f"Rows that break it: {result['unexpected_count']}, such as"
    else:
        found = f"Found {result.get('observed_value', 'no such column')}. The first rows are"
    sample = (frame.loc[rows] if rows else frame).head(_SAMPLE_ROWS).to_string()
    return (
        f"{place}: Expected that {expectation.description} ({expectation.type}). {found}:\n{sample}"
    )


def _read_tables(folder: Path) -> facts.Tables:
    read_manifest(folder)
    tables = {}
    for table in SCHEMAS:
        path = table_path(folder, table)
        try:
            tables[table] = pd.read_parquet(path).reset_index(drop=True)
        except (OSError, ValueError) as error:
            raise InputError(
                f"{path}: It cannot be read ({error}). Run `dvc repro -f prepare`."
            ) from None
    return tables

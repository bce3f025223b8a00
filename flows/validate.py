"""Stage 2: bad data stops here, before it trains anything."""

from prefect import flow, get_run_logger

from enero.datasets.validation import validate_data
from enero.formats.stored import write_json
from enero.settings import Settings
from flows.stage import DATA, REPORTS, run_name, run_stage


@flow(flow_run_name=run_name)
def validate(settings: Settings) -> None:
    docs = REPORTS / "data_docs"
    met = validate_data(DATA, settings.validation.reserved, docs, settings.validation)
    write_json(REPORTS / "validated.json", {"expectations_met": met})
    get_run_logger().info(f"All {met} expectations hold. Data Docs: {docs / 'index.html'}")


if __name__ == "__main__":
    run_stage(validate)

"""Stage 2: bad data stops here, before it trains anything."""

from enero.datasets.validation import validate_data
from enero.pipeline.runner import Runner
from enero.settings import Settings
from enero.support.stored import write_json
from enero.support.workspace import DATA, REPORTS


def validate(settings: Settings, runner: Runner) -> None:
    docs = REPORTS / "data_docs"
    met = validate_data(DATA, settings.validation.reserved, docs, settings.validation)
    write_json(REPORTS / "validated.json", {"expectations_met": met})
    runner.log.info(f"All {met} expectations hold. Data Docs: {docs / 'index.html'}")

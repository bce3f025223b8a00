"""Stage 2: bad data stops here, before it trains anything."""

from enero.datasets.validation import validate_data
from enero.pipeline.runner import Runner
from enero.settings import Settings
from enero.support.stored import write_json
from enero.support.workspace import DATA, DATA_DOCS, REPORTS


def validate(settings: Settings, runner: Runner) -> None:
    met = validate_data(DATA, settings.validation.reserved, DATA_DOCS, settings.validation)
    write_json(REPORTS / "validated.json", {"expectations_met": met})
    runner.log.info(f"All {met} expectations hold. Data Docs: {DATA_DOCS / 'index.html'}")

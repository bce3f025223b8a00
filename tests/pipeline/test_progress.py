import json
from pathlib import Path

from enero.pipeline.progress import PipelineProgress

DVC_SAID = """\
WARNING: No file hash info found for 'models'.
Stage 'prepare' didn't change, skipping
Stage 'validate' is cached - skipping run, checking out outputs
Running stage 'train':
12:00:00.000 | INFO    | Flow run 'train' - Starting a new run
12:00:01.000 | WARNING | Flow run 'train' - [bold]mine: in Mbit/s
enero-progress 3 40 200
"""


def test_the_time_left_is_trainings_own_and_the_last_runs_for_the_later_stages(capsys):
    earlier = {"prepare": 500, "validate": 500, "train": 1000, "evaluate": 50, "promote": 10}
    Path("durations.json").write_text(json.dumps(earlier))
    with PipelineProgress(Path()) as progress:
        for line in DVC_SAID.splitlines():
            progress.follow(line)
        assert (
            progress._line()
            == "Running stage 'train' (3 of 5), iteration 3 of 40: about 04:20 left"
        )
        progress.end_stage()
    assert capsys.readouterr().err.splitlines() == [
        "Running stage 'train' (3 of 5): about 17:40 left",
        "12:00:01.000 | WARNING | Flow run 'train' - [bold]mine: in Mbit/s",
    ]
    assert json.loads(Path("durations.json").read_text()) == earlier | progress.ran != earlier

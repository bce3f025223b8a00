# Each stage runs one Prefect flow, and names the code, settings and files that it depends on.

vars:
  # The workspace's own .venv comes first, whether or not it is activated.
  - flow: PATH="$DVC_ROOT/.venv/bin:$PATH" python -m flows

stages:
  prepare:
    cmd: ${flow}.prepare
    deps:
      - flows/prepare.py
      - enero/datasets/gravity.py
      - enero/datasets/raw.py
      - enero/datasets/splits.py
      - enero/datasets/store.py
      - enero/datasets/zoo.py
      - enero/formats
      - enero/network/shortest.py
      - enero/network/topology.py
      - enero/solvers/bound.py
      - data/raw
    params:
      - data
    outs:
      - data/train
      - data/validation
      - data/later
      - data/heldout
      - data/test

  validate:
    cmd: ${flow}.validate
    deps:
      - flows/validate.py
      - enero/datasets/facts.py
      - enero/datasets/store.py
      - enero/datasets/suites.py
      - enero/datasets/validation.py
      - data/train
      - data/validation
      - data/later
      - data/heldout
      - data/test
    params:
      - validate
    outs:
      - reports/data_docs
      - reports/validated.json

  train:
    cmd: ${flow}.train
    deps:
      - flows/train.py
      - enero/agents
      - enero/datasets/store.py
      - enero/episode
      - enero/moves
      - enero/network/paths.py
      - enero/network/shortest.py
      - enero/network/topology.py
      - enero/tracking/runs.py
      - enero/tracking/training.py
      - enero/training
      - data/train
      - data/validation
      - reports/validated.json
    params:
      - episode
      - agent
      - picker
      - train
      - tracking.experiment
    # Checkpoints are in .enero/ and are no output: `dvc repro` deletes outputs before a rerun, and
    # `dvc exp run` resets even persistent ones, so a killed run could not resume.
    outs:
      - models
    metrics:
      - metrics/train.json:
          cache: false

  evaluate:
    cmd: ${flow}.evaluate
    deps:
      - flows/evaluate.py
      - enero/agents
      - enero/datasets/store.py
      - enero/episode
      - enero/moves
      - enero/evaluation/files.py
      - enero/evaluation/scores.py
      - enero/network/paths.py
      - enero/network/shortest.py
      - enero/network/topology.py
      - enero/report/plots.py
      - enero/solvers/greedy.py
      - enero/tracking/runs.py
      - data/later
      - data/heldout
      - data/test
      - models
    params:
      - evaluate
      - picker.budgets
    outs:
      - reports/evaluation
    metrics:
      - metrics/evaluate.json:
          cache: false
      - metrics/topologies.json:
          cache: false

  promote:
    cmd: ${flow}.promote
    deps:
      - flows/promote.py
      - enero/agents
      - enero/episode
      - enero/moves
      - enero/evaluation/gate.py
      - enero/evaluation/scores.py
      - enero/tracking
      - data/heldout
      - models
      - reports/evaluation
    params:
      - promote
      - tracking
    metrics:
      - metrics/promote.json:
          cache: false
          persist: true  # keeps DVC's run cache from replaying an old decision

plots:
  - reports/evaluation/learning.csv:
      x: iteration
      y: validation/gap
      title: Validation gap
  - reports/evaluation/heldout.csv:
      template: scatter
      x: tunnels
      y: gap
      title: Gap against tunnels, for each held-out topology and method
  - reports/evaluation/heldout_gap.png
  - reports/evaluation/heldout_few_tunnels.png
  - reports/evaluation/test_gap.png
  - reports/evaluation/test_few_tunnels.png
  - reports/evaluation/later_gap.png
  - reports/evaluation/learning.png
  - reports/evaluation/utilisation.png

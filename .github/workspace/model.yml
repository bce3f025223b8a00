name: Model

on:
  pull_request:
  schedule:
    - cron: "0 3 * * 0"
  workflow_dispatch:

permissions:
  contents: read

env:
  # `enero init --upgrade` keeps these two up to date. The source is an address for pip, such as
  # git+https://example.org/enero.git@COMMIT.
  ENERO_VERSION: "THE_VERSION"
  ENERO_SOURCE: ${{ vars.ENERO_SOURCE || 'THE_SOURCE' }}
  DVC_NO_ANALYTICS: "1"

jobs:
  model:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
        with:
          path: new
      - uses: actions/checkout@v4
        if: github.event_name == 'pull_request'
        with:
          ref: ${{ github.base_ref }}
          path: base
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Install enero
        run: |
          python -m pip install --constraint new/.github/constraints.txt \
            "enero[pipeline,shared] @ ${ENERO_SOURCE:?Set this variable of the repository.}"
          diff <(enero --version) <(echo "$ENERO_VERSION")

      # A pull request gets a smoke run beside main's. Neither reaches your registry.
      - name: Run main
        if: github.event_name == 'pull_request'
        continue-on-error: true
        working-directory: base
        run: xargs python -m flows.repro < ../new/.github/smoke.args
      - name: Run this change
        if: github.event_name == 'pull_request'
        working-directory: new
        run: xargs python -m flows.repro < .github/smoke.args
      - name: Compare them
        if: github.event_name == 'pull_request'
        run: python new/.github/summary.py base new >> "$GITHUB_STEP_SUMMARY"

      # On schedule, every stage that is out of date runs in full, and goes to any DVC remote.
      - name: Retrain
        if: github.event_name != 'pull_request'
        working-directory: new
        env:
          MLFLOW_TRACKING_URI: ${{ secrets.MLFLOW_TRACKING_URI }}
          AWS_ACCESS_KEY_ID: ${{ secrets.AWS_ACCESS_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.AWS_SECRET_ACCESS_KEY }}
        run: |
          [ -n "$MLFLOW_TRACKING_URI" ] || unset MLFLOW_TRACKING_URI
          remote=$(dvc config core.remote 2> /dev/null || true)
          [ -z "$remote" ] || dvc pull --allow-missing --run-cache
          python -m flows.repro > "$RUNNER_TEMP/outcome"
          [ -z "$remote" ] || dvc push --run-cache
          sed 's/^/    /' "$RUNNER_TEMP/outcome" | tee --append "$GITHUB_STEP_SUMMARY"

      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: results
          path: |
            */dvc.lock
            */metrics
            */reports

name: Model

on:
  pull_request:
  schedule:
    - cron: "0 3 * * 0"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  smoke:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          path: new
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.base_ref }}
          path: base
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      # Both run here, since another processor would round differently.
      - name: Run main
        continue-on-error: true
        run: make -C base demo
      - name: Run this change
        run: make -C new demo
      - name: Compare them
        run: new/.venv/bin/python new/.github/summary.py base/build/demo new/build/demo >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: plots
          path: "*/build/demo/reports"

  long-tests:
    if: github.event_name != 'pull_request'
    runs-on: ubuntu-latest
    timeout-minutes: 240
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Install PostgreSQL, MinIO and what the labs need
        run: |
          sudo apt-get update && sudo apt-get install --yes postgresql \
            cpio debian-archive-keyring libyang2-tools mmdebstrap qemu-system-x86
          "$CONDA/bin/conda" create --yes --prefix "$RUNNER_TEMP/minio" --override-channels --channel conda-forge minio-server
          echo "$RUNNER_TEMP/minio/bin" >> "$GITHUB_PATH"
      - run: make test-long
        env:
          ENERO_REQUIRE_TOOLS: "1"

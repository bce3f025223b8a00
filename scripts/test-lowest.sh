#!/usr/bin/env bash
# Runs the quick tests on the lowest versions that pyproject.toml allows, and the newest of what
# those need. The core goes first and alone, because the extra lifts some of its versions.
set -euo pipefail
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export NUMBA_CACHE_DIR=$scratch/kernels

install() {
    uv venv --quiet --clear --python "$(command -v python)" "$scratch/venv"
    uv pip compile --quiet --resolution lowest-direct pyproject.toml "$@" >"$scratch/lowest.txt"
    uv pip install --quiet --python "$scratch/venv" -r "$scratch/lowest.txt" --editable . \
        grimp hypothesis playwright pydantic pytest pytest-xdist scipy
}
check() { PATH=$scratch/venv/bin:$PATH pytest --numprocesses 2 --dist loadfile "$@"; }

install
check -p no:tests.registries -m "not long and not slow" -k "not MLflow" \
    tests/{deciding,export,network,planning,reading}
install --extra pipeline
check -m "not long"

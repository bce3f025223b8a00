# The first of these that is 3.11 to 3.13, which is as far as TensorFlow goes.
SUPPORTED := import sys; sys.exit(sys.version_info.minor not in (11, 12, 13))
PYTHON ?= $(shell for name in python3 python3.13 python3.12 python3.11; do \
	$$name -c '$(SUPPORTED)' 2>/dev/null && break; done; echo $$name)
BIN := $(CURDIR)/.venv/bin
INSTALLED := .venv/installed

export PATH := $(BIN):$(PATH)
export DVC_NO_ANALYTICS := 1
# DVC runs stages with it, and the user's own may be nologin.
export SHELL := /bin/sh

.PHONY: run compare test test-all test-lowest faults lint ui install ship requirements

run: $(INSTALLED)
	.venv/bin/python -m flows.repro

compare: $(INSTALLED)
	.venv/bin/dvc repro validate
	.venv/bin/python -m flows.compare

test: $(INSTALLED)
	.venv/bin/pytest -m "not long" --numprocesses 2 --dist loadfile --no-loadscope-reorder

test-all: test
	.venv/bin/pytest -m long

test-lowest: $(INSTALLED)
	scripts/test-lowest.sh

faults: $(INSTALLED)
	.venv/bin/python -m tests.operations.faults "$$(mktemp -d)"

lint: $(INSTALLED)
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

ui: $(INSTALLED)
	.venv/bin/enero ui

install: $(INSTALLED)

$(INSTALLED): requirements.txt pyproject.toml
	test -x .venv/bin/python || $(PYTHON) -m venv .venv
	test -x .venv/bin/uv || .venv/bin/python -m pip install --quiet "$$(grep -o '^uv==[^ ]*' requirements.txt)"
	.venv/bin/uv pip install --quiet --python .venv --compile-bytecode -r requirements.txt --editable .
	touch $@

# Makes the model that the package carries, from the committed parameters. Stages depend on that
# file, so DVC runs again, which trains nothing and brings dvc.lock up to date.
ship: run
	cp models/policy.npz enero/agents/shipped.npz
	.venv/bin/dvc repro

# After a change to the dependencies in pyproject.toml.
requirements:
	.venv/bin/uv pip compile --quiet --universal --python-version 3.11 --all-extras --no-annotate \
		--custom-compile-command "make requirements" pyproject.toml -o requirements.txt

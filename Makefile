# Each target sets up what it needs in its own environment. Only Python 3.14+ is required.
# The version in .python-version comes first, since the tests and benchmarks need that one.
PYTHON ?= $(or $(shell command -v python$$(cat .python-version)),python3)
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: run test lint check docs bench

run: $(VENV)/with-nothing
	$(BIN)/trees sweep --depths 1,2,3,none
	$(BIN)/trees forest --n-trees 200

test: $(VENV)/with-test
	$(BIN)/pytest

lint: $(VENV)/with-test $(VENV)/with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

check: $(VENV)/with-nothing
	$(BIN)/trees check

docs: $(VENV)/with-nothing
	$(BIN)/python docs/make_commands.py
	$(BIN)/python docs/make_pictures.py
	$(BIN)/python docs/make_examples.py

bench: $(VENV)/with-bench
	$(BIN)/python -m benchmarks $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/with-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".$(if $(filter nothing,$*),,[$*])"
	@$(BIN)/python -m compileall -q trees cli
	@touch $@

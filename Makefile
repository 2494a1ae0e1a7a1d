# Each target makes its own environment in .venv. All that it needs beforehand is Python 3.10 or later.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# ENGINES=all also tests on PostgreSQL, Spark and the export dialects, and fails if one is missing.
ENGINES ?= duckdb
TEST_EXTRAS := test$(if $(filter all,$(ENGINES)), test-engines)

.PHONY: demo test lint bench clean

demo: $(VENV)/.has-report
	@$(BIN)/python examples/screening.py report.html

test: $(TEST_EXTRAS:%=$(VENV)/.has-%)
	SQLBAYES_ENGINES=$(ENGINES) $(BIN)/pytest -q -n 2 --dist loadgroup $(ARGS)

lint: $(VENV)/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python sql/build.py --check

bench: $(VENV)/.has-bench
	$(BIN)/python benchmarks/run.py $(ARGS)

clean:
	rm -rf $(VENV) build dist *.egg-info report.html

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	@touch $@

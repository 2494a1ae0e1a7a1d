# Each target makes its own environment in .venv. All that it needs beforehand is Python 3.10 or later.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# ENGINES=postgres,spark also tests on those, and ENGINES=all on every engine and dialect. A missing one fails.
ENGINES ?= duckdb
export SQLBAYES_ENGINES := $(ENGINES)
# SLOW=1 adds the tests that take over two seconds each.
SELECTED := $(if $(SLOW),,-m "not slow")
# dbt and the emulators pin other versions of our dependencies, so each has an environment of its own.
HELPERS := $(VENV)/emulators/ready $(VENV)/dbt/ready
export SQLBAYES_EMULATORS_PYTHON := $(abspath $(VENV)/emulators/bin/python)
export PATH := $(PATH):$(abspath $(VENV)/dbt/bin)
# With a worker on each core, the threads of numpy and scikit-learn only wait for each other.
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest -q -n 2 --dist loadgroup

.PHONY: demo quick test test-all test-oldest lint bench bench-events clean

demo: $(VENV)/.has-report
	@$(BIN)/python examples/screening.py report.html

quick: $(VENV)/.has-test
	$(PYTEST) --quick $(ARGS)

test: $(VENV)/.has-test $(if $(filter-out duckdb,$(ENGINES)),$(VENV)/.has-test-engines) $(if $(filter all,$(ENGINES)),$(HELPERS))
	$(PYTEST) $(SELECTED) $(ARGS)

# All that .ci/run leaves out. It also needs PostgreSQL's server programs, PgBouncer, Java 17 and Chromium.
test-all:
	$(MAKE) test ENGINES=all SLOW=1
	$(MAKE) test-oldest

# With every dependency at its lower bound. Of the tests on servers, only those of the drivers are repeated.
# dbt's are left out: its environment has a newer DuckDB, whose files the oldest cannot open.
test-oldest: PYTEST := OMP_NUM_THREADS=1 $(VENV)/oldest/bin/pytest -q
test-oldest: $(VENV)/oldest/ready
	SQLBAYES_ENGINES=duckdb $(PYTEST) -n 2 --dist loadgroup --ignore-glob '*_dbt.py'
	SQLBAYES_ENGINES=postgres,spark $(PYTEST) -n 2 --dist loadfile -k "not separate_executors" \
		$(addprefix tests/engines/test_engines_,postgres.py spark.py)
	SQLBAYES_ENGINES=clickhouse $(PYTEST) -k "clickhouse and not cost_table_needs" \
		$(addprefix tests/engines/test_engines_,clickhouse.py answers.py values.py export.py events.py)

lint: $(VENV)/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python sql/build.py --check

bench: $(VENV)/.has-bench
	$(BIN)/python benchmarks/run.py $(ARGS)

bench-events: $(VENV)/bench-events/ready
	$(VENV)/bench-events/bin/python benchmarks/events.py $(ARGS)

clean:
	rm -rf $(VENV) build dist *.egg-info report.html

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	@touch $@

$(VENV)/emulators/ready: tests/engines/emulators.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --requirement $<
	@touch $@

$(VENV)/dbt/ready: pyproject.toml
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --editable ".[test-dbt]"
	@touch $@

$(VENV)/oldest/ready: pyproject.toml .ci/lower_bounds.py
	$(PYTHON) -m venv $(@D)
	$(PYTHON) .ci/lower_bounds.py >$(@D)/bounds.txt
	$(@D)/bin/python -m pip install --quiet --constraint $(@D)/bounds.txt --editable ".[test-engines]"
	@touch $@

$(VENV)/bench-events/ready: pyproject.toml
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --editable ".[bench-events]"
	@touch $@

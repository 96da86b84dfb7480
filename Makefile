PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin

.PHONY: demo test scenarios lint bench config pins

demo: .venv/ready  ## Bid for a simulated shop, and write a report
	$(BIN)/shopbid demo

# The tests fill the cores themselves, so NumPy's own threads would only get in the way.
PYTEST := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n auto --dist worksteal
SCENARIOS := tests/crash tests/docs tests/core/test_plan_command.py tests/core/test_status_command.py \
	tests/upgrade tests/service/test_daemon.py tests/notify/test_processes.py \
	tests/core/test_economics.py tests/core/test_moves.py tests/core/test_steering.py tests/holds/test_holds.py tests/holds/test_mishaps.py \
	tests/files/test_splits.py tests/google_ads/test_days.py tests/google_ads/test_random_trees.py \
	tests/pooled/test_strategy.py tests/reporting/test_lift.py tests/core/test_gain.py \
	tests/simulation/test_commands.py tests/simulation/test_unattended.py

test: .venv/ready-dev
	$(PYTEST) $(addprefix --ignore=,$(SCENARIOS))

scenarios: .venv/ready-dev  ## The tests that play many days or whole cycles
	$(PYTEST) $(SCENARIOS)

lint: .venv/ready-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/ready-dev  ## Regenerate docs/benchmarks.md; ONLY=name for one section
	$(BIN)/python -m benchmarks $(ONLY)

config: .venv/ready  ## Regenerate config/ from the models
	$(BIN)/python -m shopbid.config.sample config

pins:  ## Move constraints.txt to the newest versions
	$(PYTHON) -m venv --clear .venv
	$(BIN)/pip install -q --only-final :all: -e '.[dev]'
	{ head -n 1 constraints.txt; $(BIN)/pip freeze --exclude-editable; } > .venv/pins
	mv .venv/pins constraints.txt

.venv/ready: pyproject.toml constraints.txt .python-version
	$(PYTHON) -m venv --clear .venv
	$(BIN)/pip install -q -c constraints.txt -e .
	touch $@

.venv/ready-dev: .venv/ready
	$(BIN)/pip install -q -c constraints.txt -e '.[dev]'
	touch $@

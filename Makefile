PYTHON ?= python3
BIN := .venv/bin
PYTEST ?= $(BIN)/pytest
TESTS ?= -m 'not slow and not public_data' $(addprefix --ignore tests/,browser live manual)

.PHONY: demo test lint format generated

demo: .venv/installed
	@$(BIN)/nofluke run examples/support-desk --seed 1

# Many tests start a process, which would otherwise compile every module again.
test: export PYTHONDONTWRITEBYTECODE =
test: .venv/installed-dev
	$(PYTEST) -q -n 3 $(TESTS)

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/installed-dev
	$(BIN)/ruff format
	$(BIN)/ruff check --fix

generated: .venv/installed-dev
	$(BIN)/python -m tests.promises.test_public_names
	$(BIN)/python -m tests.api.stubs
	$(BIN)/python -m tests.manual.reference
	$(BIN)/nofluke schema > docs/nofluke.schema.json

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "nofluke needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e .
	@touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e '.[dev]'
	@touch $@ .venv/installed

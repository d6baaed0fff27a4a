PYTHON ?= python3
BIN := .venv/bin
JS := .venv/js/node_modules/.bin
PYTEST ?= $(BIN)/pytest
TESTS ?= -m 'not slow and not public_data' $(addprefix --ignore tests/,browser live manual pages)

.PHONY: demo test lint format generated

demo: .venv/installed
	@$(BIN)/nofluke run examples/support-desk --seed 1

# Many tests start a process, which would otherwise compile every module again.
test: export PYTHONDONTWRITEBYTECODE =
test: .venv/installed-dev
	$(PYTEST) -q -n 3 $(TESTS)

lint: .venv/installed-dev .venv/installed-js
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(JS)/biome ci
	$(JS)/tsc

format: .venv/installed-dev .venv/installed-js
	$(BIN)/ruff format
	$(BIN)/ruff check --fix
	$(JS)/biome check --write

generated: .venv/installed-dev
	$(BIN)/python -m tests.views.script_types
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

# Only linting needs Node. The pages' scripts run as they are written.
.venv/installed-js: Makefile | $(BIN)/pip
	npm install --silent --no-save --prefix .venv/js typescript@5.9 @biomejs/biome@2.6
	@touch $@

# Each target makes the environment that it needs, in .venv.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
BIOME := $(VENV)/node_modules/.bin/biome

.PHONY: demo test test-full coverage lint docs

demo: $(VENV)/.core
	$(BIN)/segmenter demo

test: $(VENV)/.test
	$(BIN)/pytest -q -n 2

# Needs Chromium and npm on the PATH. It installs pomegranate, and the applications and libraries of the live tests.
test-full: $(VENV)/.full
	$(BIN)/pytest -q -m full

coverage: $(VENV)/.test
	$(BIN)/coverage run -m pytest -q -n 2
	$(BIN)/coverage combine --quiet
	$(BIN)/coverage report

lint: $(VENV)/.lint $(BIOME)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIOME) ci --error-on-warnings

docs: $(VENV)/.core
	$(BIN)/python docs/cli_reference.py > docs/cli.md

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit("Python 3.11 or later is needed: make PYTHON=python3.11" if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv $(VENV)

# The linter of the JavaScript that pick serves. It needs npm.
$(BIOME): | $(BIN)/python
	npm install --prefix $(VENV) --no-save --no-package-lock --no-audit --no-fund --ignore-scripts --silent @biomejs/biome@2.2.4

$(VENV)/.core: EXTRAS =
$(VENV)/.test: EXTRAS = [test]
$(VENV)/.lint: EXTRAS = [test,lint]
$(VENV)/.full: EXTRAS = [test,browser,pomegranate]
$(VENV)/.core $(VENV)/.test $(VENV)/.lint $(VENV)/.full: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable ".$(EXTRAS)"
	@touch $@

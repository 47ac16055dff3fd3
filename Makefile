# Every target sets up what it needs in .venv. Python 3.11 or later is the only requirement.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --constraint constraints.txt

.PHONY: demo test lint bench accuracy schemas constraints

demo: .venv/.runtime
	$(BIN)/linewatch demo

test: lint
	$(BIN)/pytest

lint: .venv/.development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.development
	$(BIN)/python -m tests.benchmarks.speed

accuracy: .venv/.development
	$(BIN)/python -m tests.benchmarks.accuracy

# model-hulls, model-rods and model-tracer retrain a shipped model from its recipe.
model-%: .venv/.development
	$(BIN)/python -m linewatch_lab.training.recipe models/recipes/$*.yaml

schemas: .venv/.runtime
	mkdir -p docs/schemas
	for name in station result alarm; do $(BIN)/linewatch schema $$name > docs/schemas/$$name.json; done

constraints: $(BIN)/uv
	$(BIN)/uv pip compile --quiet pyproject.toml --all-extras --group dev --universal \
		--python-version 3.11 --no-header --no-annotate --output-file constraints.txt

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check uv

.venv/.runtime: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) --editable .
	touch $@

.venv/.development: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) --editable '.[lab]' --group dev
	touch $@ .venv/.runtime

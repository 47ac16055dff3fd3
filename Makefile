# Every target sets up what it needs in .venv. Python 3.11 or later is the only requirement.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --constraint constraints.txt
# uv compiles the dependencies, but not an editable project.
COMPILE := $(BIN)/python -m compileall -q services models

.PHONY: demo lab test lint up down chaos soak bench bench-services bench-console bench-scaling chart image accuracy reference schemas proto constraints

demo: .venv/.runtime
	$(BIN)/linewatch demo

# Training, studies and explanations. It brings torch, a download of some gigabytes.
lab: .venv/.lab

test: lint
	$(BIN)/pytest

lint: .venv/.development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

up: .venv/.stack
	$(BIN)/python -m tests.stack.local up

down: .venv/.stack
	$(BIN)/python -m tests.stack.local down

chaos: .venv/.development
	$(BIN)/python -m tests.stack.chaos --frames 2000 --faults 30 --seed $(or $(SEED),1)

# The whole stack for 30 minutes, with faults.
soak: .venv/.development
	$(BIN)/python -m tests.stack.soak

bench-services: .venv/.development
	$(BIN)/python -m tests.benchmarks.services

bench-console: .venv/.development
	$(BIN)/python -m tests.benchmarks.console

bench-scaling: .venv/.development
	$(BIN)/python -m tests.benchmarks.scaling

# The chart's README and values schema, from its commented values.
chart: .venv/.development
	$(BIN)/python -m tests.chart.reference

image: .venv/.development
	$(BIN)/python -m tests.chart.image

# Every feature through every interface, or only some: make bench PARTS="hulls books"
bench: .venv/.development
	$(BIN)/python -m tests.benchmarks $(PARTS)

accuracy: .venv/.development
	$(BIN)/python -m tests.benchmarks.accuracy

# model-NAME retrains a shipped model from models/recipes/NAME.yaml.
model-books-%: .venv/.development
	$(BIN)/python -m linewatch_lab.books.training models/recipes/books-$*.yaml

model-workpieces: .venv/.development
	$(BIN)/python -m linewatch_lab.sorting_line models/recipes/workpieces.yaml

model-%: .venv/.development
	$(BIN)/python -m linewatch_lab.training.recipe models/recipes/$*.yaml

reference: schemas .venv/.development
	$(BIN)/python -m tests.manual.reference > .venv/reference.md
	mv .venv/reference.md docs/reference.md

schemas: .venv/.runtime
	mkdir -p docs/schemas
	for name in station result alarm incident cameras bridge; do $(BIN)/linewatch schema $$name > docs/schemas/$$name.json; done

# A test runs this with another PROTO_OUT, and fails if the code that is checked in differs.
PROTO_OUT ?= services
proto: .venv/.development
	PATH="$(CURDIR)/$(BIN):$$PATH" python -m grpc_tools.protoc \
		-Ilinewatch/transport/v1=proto/linewatch/v1 proto/linewatch/v1/inspection.proto \
		$(foreach kind,python grpc_python mypy mypy_grpc,--$(kind)_out=$(PROTO_OUT))

constraints: $(BIN)/uv
	$(BIN)/uv pip compile --quiet pyproject.toml --all-extras --group dev --universal \
		--python-version 3.11 --no-header --no-annotate --output-file constraints.txt

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check uv

.venv/.runtime: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) --editable .
	$(COMPILE)
	touch $@

.venv/.stack: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) --editable . --group stack
	$(COMPILE)
	touch $@ .venv/.runtime

.venv/.lab: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) --editable '.[lab]'
	$(COMPILE)
	touch $@ .venv/.runtime

.venv/.development: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) --editable '.[lab,kserve,cameras]' --group dev
	$(COMPILE)
	touch $@ .venv/.runtime .venv/.stack .venv/.lab

# `make demo` and `make test` create .venv and install what they need. See docs/development.md.

# onnxruntime has no build for a later Python yet.
PYTHON_VERSION := $(shell cat .python-version)
PYTHON ?= python$(PYTHON_VERSION)
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

PROTOS := $(wildcard proto/shapeseek/v1/*.proto)
WITHOUT_SERVICE := $(notdir $(basename $(shell grep -L '^service ' $(PROTOS))))
STUBS_TO ?= src

.PHONY: demo test lint format stubs check-stubs check-wheels check-deploy constraints programs

demo: .venv/installed
	$(BIN)/shapeseek demo $(ARGS)

test: .venv/installed-dev programs
	$(BIN)/python -m pytest $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/buf lint

format: .venv/installed-dev
	$(BIN)/ruff check --fix --select I
	$(BIN)/ruff format

stubs: .venv/installed-dev
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/python -m grpc_tools.protoc -Iproto $(PROTOS) \
		--python_out=$(STUBS_TO) --mypy_out=quiet:$(STUBS_TO) \
		--grpc_python_out=$(STUBS_TO) --mypy_grpc_out=quiet:$(STUBS_TO)
	rm -f $(WITHOUT_SERVICE:%=$(STUBS_TO)/shapeseek/v1/%_pb2_grpc.py*)

check-stubs: .venv/installed-dev
	fresh=$$(mktemp -d) && trap 'rm -r "$$fresh"' EXIT && $(MAKE) stubs STUBS_TO="$$fresh" && \
		diff -ru -x __init__.py -x __pycache__ src/shapeseek/v1 "$$fresh/shapeseek/v1"

check-wheels: .venv/installed-dev
	.ci/check-wheels

check-deploy: .venv/installed-dev .tools/installed
	PATH="$(CURDIR)/.tools/bin:$$PATH" $(BIN)/python -m pytest tests/deploy $(ARGS)

# Keeps the pins that still fit. ARGS=--upgrade moves them all.
constraints: .venv/installed-dev
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --python-version $(PYTHON_VERSION) --quiet \
		--no-annotate --custom-compile-command "make constraints" --output-file constraints.txt $(ARGS)

programs:
	@.ci/install-programs

.tools/installed: .ci/install-deploy-tools
	$< "$(CURDIR)/.tools"
	@touch $@

$(BIN)/python:
	@$(PYTHON) -V 2>/dev/null | grep -qF 'Python $(PYTHON_VERSION).' || \
		{ echo "Shapeseek needs Python $(PYTHON_VERSION): make PYTHON=/path/to/python$(PYTHON_VERSION)"; exit 1; }
	$(PYTHON) -m venv .venv || { rm -rf .venv; exit 1; }

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into .venv. The first time, this takes a few minutes."
	$(INSTALL) --editable .
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into .venv. The first time, this takes a few minutes."
	$(INSTALL) --editable ".[dev,s3]"
	@touch $@ .venv/installed

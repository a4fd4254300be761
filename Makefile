# Every target sets up what it needs. Pass options through ARGS: make bench ARGS="var --rounds 9".
PYTHON ?= python3
VENV ?= .venv
PEER_VENV ?= .venv-peers
PEER_PYTHON ?= $(PEER_VENV)/bin/python
PEERS := paddlepaddle==3.3.1 torch==2.13.0 setuptools

BIN := $(VENV)/bin
READY := $(VENV)/.ready
# The peers' environment is built only where PEER_PYTHON names no other.
PEERS_READY := $(if $(filter $(PEER_VENV)/bin/python,$(PEER_PYTHON)),$(PEER_VENV)/.ready)

.PHONY: demo test test-install test-all lint format bench setup

demo: $(READY)
	$(BIN)/oarlock run examples/train_digits.py $(ARGS)

test: $(READY)
	$(BIN)/python -m pytest $(ARGS)

test-install: $(READY)
	$(BIN)/python -m pytest -m install $(ARGS)

test-all: $(READY)
	$(BIN)/python -m pytest -m "" $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy src
	$(BIN)/lint-imports

format: $(READY)
	$(BIN)/ruff check --select I --fix .
	$(BIN)/ruff format .

bench: $(READY) $(PEERS_READY)
	@$(BIN)/python -m benchmarks --peer-python "$(PEER_PYTHON)" $(ARGS)

setup: $(READY)

$(READY): pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Oarlock needs Python 3.11 or later: name one with make PYTHON=...")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable ".[demo,dev]"
	touch $@

$(PEER_VENV)/.ready: Makefile
	$(PYTHON) -m venv $(PEER_VENV)
	$(PEER_VENV)/bin/python -m pip install --quiet $(PEERS)
	touch $@

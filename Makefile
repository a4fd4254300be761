# Every target sets up what it needs. Pass options through ARGS: make bench ARGS="var --rounds 9".
PYTHON ?= python3
VENV ?= .venv
PEER_VENV ?= .venv-peers
PEER_PYTHON ?= $(PEER_VENV)/bin/python
PEERS := paddlepaddle==3.3.1 torch==2.13.0 scipy setuptools
LEGACY_PYTHON ?= build/legacy-peer/bin/python
ARM64 ?= build/arm64
WORKERS ?= --numprocesses auto --maxprocesses 8 --dist worksteal
OCR := paddleocr==3.7.0 paddlex==3.7.2
OCR_PYTHON ?= build/ocr/bin/python
OCR_PEER_PYTHON ?= build/ocr-peers/bin/python
MODELS ?= build/models
DEVICE ?= gpu

BIN := $(VENV)/bin
READY := $(VENV)/.ready
# The peers' environment is built only where PEER_PYTHON names no other.
PEERS_READY := $(if $(filter $(PEER_VENV)/bin/python,$(PEER_PYTHON)),$(PEER_VENV)/.ready)
LEGACY_READY := $(if $(filter build/legacy-peer/bin/python,$(LEGACY_PYTHON)),build/legacy-peer/.ready)
OCR_READY := $(patsubst %/bin/python,%/.ready,\
  $(filter build/ocr/bin/python build/ocr-peers/bin/python,$(OCR_PYTHON) $(OCR_PEER_PYTHON)))
# The cuda extra is large, and so is installed only beside a GPU.
HAS_GPU := $(shell nvidia-smi -L 2>/dev/null | grep -m1 -o '^GPU')
OCR_OPTIONS := --peer-python="$(OCR_PEER_PYTHON)" --ocr-python="$(OCR_PYTHON)" --models="$(MODELS)"

.PHONY: demo test test-install test-all test-gpu lint format bench sweep interop setup
.PHONY: bench-serving bench-gpu interop-ocr test-packages
.PHONY: portability portability-widths portability-sse portability-arm64

demo: $(READY)
	$(BIN)/oarlock run examples/train_digits.py $(ARGS)

test: $(READY)
	$(BIN)/python -m pytest $(WORKERS) $(ARGS)

test-install: $(READY)
	$(BIN)/python -m pytest -m install $(ARGS)

test-all: $(READY)
	$(BIN)/python -m pytest $(WORKERS) -m "" $(ARGS)
	$(BIN)/python tests/ecosystem/run.py

# DEVICE=stand-in needs no GPU. CONFORMANCE names a folder with Paddle's operator tests.
test-gpu: $(READY) $(if $(HAS_GPU),$(VENV)/.cuda)
	$(BIN)/python -m pytest tests/gpu -m device -rfEs --device=$(DEVICE) \
	  $(if $(CONFORMANCE),--conformance="$(CONFORMANCE)") $(ARGS)

test-packages: build/nvidia/.ready
	PYTHONPATH=build/nvidia $(BIN)/python -m pytest tests/gpu/test_packages.py $(ARGS)

build/nvidia/.ready: tests/gpu/packages.py | $(READY)
	$(BIN)/python -P $< $(@D)
	touch $@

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

bench-gpu: $(READY) $(if $(HAS_GPU),$(VENV)/.cuda $(PEERS_READY))
	@$(BIN)/python -m benchmarks.gpu --peer-python "$(PEER_PYTHON)" $(ARGS)

interop: $(READY) $(PEERS_READY) $(LEGACY_READY)
	$(BIN)/python -m pytest tests/interop -rfEx --peer-python="$(PEER_PYTHON)" \
	  --legacy-python="$(LEGACY_PYTHON)" $(ARGS)

sweep: $(READY) $(PEERS_READY)
	@$(BIN)/python -m benchmarks.sweep --peer-python "$(PEER_PYTHON)" $(ARGS)

# These two export their models into MODELS, unless they are there.
bench-serving: $(READY) $(OCR_READY)
	@$(BIN)/python -m benchmarks.serving $(OCR_OPTIONS) $(ARGS)

interop-ocr: $(READY) $(OCR_READY)
	$(BIN)/python -m pytest tests/ocr $(OCR_OPTIONS) $(ARGS)

# The emulated runs need Debian on x86-64, with its qemu-user package.
CHECK := -m portability.check $(ARGS)
portability: portability-widths portability-sse portability-arm64

portability-widths: $(READY)
	for width in 16 32 64; do \
	  PYTHONPATH=src:tests $(BIN)/python $(CHECK) --vector-bytes $$width || exit; \
	done

portability-sse: $(READY)
	PYTHONPATH=src:tests qemu-x86_64 -cpu Nehalem $(BIN)/python $(CHECK) --lacks avx

portability-arm64: $(ARM64)/.ready
	PYTHONPATH=src:tests:$(ARM64)/site qemu-aarch64 -cpu neoverse-n1 -L $(ARM64)/root \
	  $(ARM64)/root/usr/bin/python3 -S $(CHECK) --machine aarch64

$(ARM64)/.ready: tests/portability/fetch_arm64.sh | $(READY)
	sh $< $(ARM64) $(BIN)/python
	touch $@

setup: $(READY)

$(READY): pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Oarlock needs Python 3.11 or later: name one with make PYTHON=...")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable ".[demo,dev]"
	touch $@

$(VENV)/.cuda: $(READY)
	$(BIN)/python -m pip install --quiet --editable ".[cuda]"
	touch $@

$(PEER_VENV)/.ready: Makefile
	$(PYTHON) -m venv $(PEER_VENV)
	$(PEER_VENV)/bin/python -m pip install --quiet $(PEERS)
	touch $@

build/legacy-peer/.ready: Makefile
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet paddlepaddle==2.6.2 "numpy<2" setuptools
	touch $@

build/ocr/.ready: Makefile pyproject.toml
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --editable . $(OCR)
	touch $@

# paddle2onnx pins an old onnx, which its converter does not need.
build/ocr-peers/.ready: Makefile
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet paddlepaddle==3.3.1 setuptools onnx onnxruntime $(OCR)
	$(@D)/bin/python -m pip install --quiet --no-deps paddle2onnx==2.1.0
	touch $@

# Every target sets up what it needs, in a virtual environment. Only Python 3.11 or later must be there.

PYTHON ?= python3
VENV ?= .venv
EXAMPLE ?= examples/mandelbrot.cu
MODEL ?= HuggingFaceTB/SmolLM2-135M-Instruct

export VULKAN_TOOLS ?= $(CURDIR)/build/vulkan
export CCCL_PREFIX ?= $(CURDIR)/build/cccl

BIN := $(VENV)/bin
NATIVE_SOURCES = $(shell find src examples benchmarks tests -path tests/conformance -prune -o \
	-type f \( -name '*.h' -o -path '*/hardware/*.c' -o -name '*.hip' -o -name '*.cpp' -o -name '*.cu' -o -name '*.cuh' -o -name '*.metal' \) -print)

.PHONY: run chat test test-all lint format clean

run: $(VENV)/installed
	$(BIN)/heddle run $(EXAMPLE)

chat: $(VENV)/installed
	$(BIN)/pip install --quiet cmake huggingface_hub
	$(BIN)/cmake -S examples/qwen -B build/qwen -DCMAKE_CUDA_COMPILER="$$($(BIN)/heddle toolkit)/bin/nvcc" >/dev/null
	HEDDLE_CPU=native $(BIN)/cmake --build build/qwen --parallel
	@folder=$$($(BIN)/python examples/qwen/fetch.py "$(MODEL)") && build/qwen/qwen "$$folder" $(CHAT_FLAGS)

test: $(VENV)/installed-dev $(VULKAN_TOOLS)/installed $(CCCL_PREFIX)/installed
	$(BIN)/pytest -n auto --quick $(PYTEST_FLAGS)

test-all: $(VENV)/installed-dev $(VULKAN_TOOLS)/installed $(CCCL_PREFIX)/installed
	$(BIN)/pytest -n auto $(PYTEST_FLAGS)

lint: $(VENV)/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	@echo clang-format --dry-run
	@$(BIN)/clang-format --dry-run --Werror $(NATIVE_SOURCES)
	$(BIN)/python .ci/check_runtime_warnings.py

format: $(VENV)/installed-dev
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format
	@$(BIN)/clang-format -i $(NATIVE_SOURCES)

clean:
	rm -rf build dist .mypy_cache .ruff_cache .pytest_cache .import_linter_cache

# Debian's lavapipe is too old.
$(VULKAN_TOOLS)/installed:
	@command -v micromamba >/dev/null || { echo "The tests need micromamba, to install lavapipe."; exit 1; }
	micromamba create --quiet --yes --prefix $(VULKAN_TOOLS) --channel conda-forge \
		mesa-lavapipe=26 libvulkan-loader vulkan-validation-layers spirv-tools
	@touch $@

$(CCCL_PREFIX)/installed: | $(VULKAN_TOOLS)/installed
	micromamba create --quiet --yes --prefix $(CCCL_PREFIX) --channel conda-forge cccl=2.8
	@touch $@

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"Heddle needs Python 3.11 or later; name one with: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

# The tests import little of PyTorch and its like, so compiling all their modules would only add time.
$(VENV)/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --no-compile --editable '.[dev]'
	@touch $@ $(VENV)/installed

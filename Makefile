PYTHON ?= python3
BIN := .venv/bin
BENCHMARKS ?= $(filter-out common held_out,$(basename $(notdir $(wildcard benchmarks/*.py))))

.PHONY: run test test-bounds lint bench

run: .venv/installed-plot
	$(BIN)/reducts find led

test: .venv/installed-test
	$(BIN)/python -m pytest -q

test-bounds: .venv/installed-test
	NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=$(CURDIR)/.venv/checked-kernels $(BIN)/python -m pytest -q -p no:cacheprovider \
		tests/exact tests/relations

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: .venv/installed-bench
	@for name in $(BENCHMARKS); do PATH="$(CURDIR)/$(BIN):$$PATH" python benchmarks/$$name.py || exit; done

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	@touch $@

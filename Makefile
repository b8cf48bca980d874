PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-oldest-pandas lint bench

demo: .venv/installed
	$(BIN)/python examples/demo.py

test: .venv/installed
	$(BIN)/python -m pytest -q -n 2

test-oldest-pandas: .venv-pandas2/installed
	.venv-pandas2/bin/python -m pytest -q -n 2 -m "not browser"

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: .venv-bench/installed
	.venv-bench/bin/python -m benchmarks.speed

# One environment for each purpose, rebuilt when pyproject.toml changes.
.venv/installed: PACKAGES = --group dev
.venv-pandas2/installed: PACKAGES = --group test "pandas==2.2.*"
.venv-bench/installed: PACKAGES = --group bench

%/installed: pyproject.toml
	$(PYTHON) -m venv $*
	$*/bin/python -m pip install --quiet "pip>=25.1"
	$*/bin/python -m pip install --quiet --editable . $(PACKAGES)
	touch $@

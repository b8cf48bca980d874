PYTHON ?= python3
BIN := .venv/bin

.PHONY: lab lint-widgets pictures bench-explorer demo test test-oldest-pandas lint bench bench-quick bench-speed bench-peers

demo: .venv/installed
	$(BIN)/python examples/demo.py

lab: .venv/installed
	$(BIN)/python -m jupyterlab $(if $(filter 0,$(shell id -u)),--allow-root) tutorials/01_five_minutes.ipynb

test: .venv/installed
	$(BIN)/python -m pytest -q -n 2 --dist loadfile

test-oldest-pandas: .venv-pandas2/installed
	.venv-pandas2/bin/python -m pytest -q -n 2 --ignore tests/browser

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

lint-widgets:
	cd widgets && npm install --silent --no-package-lock && npm run --silent check

pictures: .venv/installed
	$(BIN)/python -m docs.make_pictures

bench: .venv-bench/installed
	OMP_NUM_THREADS=1 .venv-bench/bin/python -m benchmarks.accuracy
	.venv-bench/bin/python -m benchmarks.knowledge
	$(MAKE) bench-speed bench-explorer

bench-quick: .venv/installed
	OMP_NUM_THREADS=1 $(BIN)/python -m benchmarks.accuracy --quick

bench-speed: .venv-bench/installed
	.venv-bench/bin/python -m benchmarks.speed

bench-explorer: .venv-bench/installed
	.venv-bench/bin/python -m benchmarks.explorer

bench-peers: .venv-bench/installed .venv-synth/installed
	OMP_NUM_THREADS=1 .venv-bench/bin/python -m benchmarks.peers
	OMP_NUM_THREADS=1 .venv-synth/bin/python -m benchmarks.peers --suites realism

# One environment for each purpose, rebuilt when pyproject.toml changes.
.venv/installed: PACKAGES = --group dev
.venv-pandas2/installed: PACKAGES = --group test "pandas==2.2.*"
.venv-bench/installed: PACKAGES = --group bench
.venv-synth/installed: PACKAGES = --group bench-synthesizers

%/installed: pyproject.toml
	$(PYTHON) -m venv $*
	$*/bin/python -m pip install --quiet "pip>=25.1"
	$*/bin/python -m pip install --quiet --editable . $(PACKAGES)
	touch $@

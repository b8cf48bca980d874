PYTHON ?= python3
BIN := .venv/bin
BENCH := OMP_NUM_THREADS=1 .venv-bench/bin/python -m benchmarks
# Each dependency at the lowest version that pyproject.toml allows.
LOWEST := $(shell sed -nE '/^dependencies/,/^\[dependency-groups/ s/.*"(.+)>=([0-9.]+).*/"\1==\2"/p' pyproject.toml)

.PHONY: demo lab test test-lowest test-other-tools lint lint-widgets docs pictures
.PHONY: bench bench-quick bench-speed bench-explorer bench-studies bench-timings bench-peers
.PHONY: bench-marketing bench-marketing-speed bench-marketing-peer

demo: .venv/installed
	$(BIN)/python examples/demo.py

lab: .venv/installed
	$(BIN)/python -m jupyterlab $(if $(filter 0,$(shell id -u)),--allow-root) tutorials/01_five_minutes.ipynb

test: .venv/installed
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest -q -n 2 --dist loadfile

# Old releases call what their own dependencies have since deprecated.
test-lowest: .venv-lowest/installed
	OMP_NUM_THREADS=1 .venv-lowest/bin/python -m pytest -q -n 2 --dist loadfile --ignore tests/browser -W ignore::DeprecationWarning

test-other-tools: .venv-other-tools/installed
	OMP_NUM_THREADS=1 .venv-other-tools/bin/python -m pytest -q tests/graph/test_other_tools.py

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lint-widgets:
	cd widgets && npm install --silent --no-package-lock && npm run --silent check

docs: .venv/installed
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env docs docs/_build

pictures: .venv/installed
	$(BIN)/python -m docs.make_pictures

bench: .venv-bench/installed
	$(BENCH).mechanisms.accuracy
	$(BENCH).mechanisms.csuite --publish
	$(BENCH).learning.gain
	$(BENCH).mechanisms.knowledge
	$(BENCH).rules.chance
	$(MAKE) bench-speed bench-explorer
	$(BENCH).summary

bench-quick: .venv/installed
	OMP_NUM_THREADS=1 $(BIN)/python -m benchmarks.mechanisms.accuracy --quick

bench-speed: .venv-bench/installed
	.venv-bench/bin/python -m benchmarks.speed.peers

bench-explorer: .venv-bench/installed
	.venv-bench/bin/python -m benchmarks.speed.explorer

STUDIES := learning learning.teshima learning.poinsot fidelity.report checking.power \
	checking.dowhy_peer discovery.accuracy discovery.hybrid effects.tables effects.coverage \
	effects.assumptions effects.identification changes.tables changes.detection changes.dowhy_peer

bench-studies: $(STUDIES:%=study-%)

study-%: .venv-bench/installed
	$(BENCH).$*

bench-timings: .venv-bench/installed
	$(BENCH).checking.dowhy_peer --speed
	$(BENCH).changes.dowhy_peer --speed
	for timing in effects.counterfactuals discovery.speed effects.speed speed.partitions speed.verbs; do \
		$(BENCH).$$timing || exit; done

bench-peers: .venv-bench/installed .venv-synth/installed
	$(BENCH).mechanisms.peers
	$(BENCH).discovery.peers
	OMP_NUM_THREADS=1 .venv-synth/bin/python -m benchmarks.mechanisms.peers --suites realism gain

bench-marketing: .venv/installed
	OMP_NUM_THREADS=1 $(BIN)/python -m benchmarks.marketing.accuracy

bench-marketing-speed: .venv/installed
	OMP_NUM_THREADS=1 $(BIN)/python -m benchmarks.marketing.speed

bench-marketing-peer: .venv-marketing/installed
	OMP_NUM_THREADS=1 .venv-marketing/bin/python -m benchmarks.marketing.peer

# One environment for each purpose, rebuilt when pyproject.toml changes.
.venv/installed: PACKAGES = --group dev
.venv-lowest/installed: PACKAGES = --group test $(LOWEST) "pyarrow<18"
.venv-other-tools/installed: PACKAGES = --group test --group other-tools
.venv-bench/installed: PACKAGES = --group bench
.venv-synth/installed: PACKAGES = --group bench-synthesizers
.venv-marketing/installed: PACKAGES = --group bench-marketing

%/installed: pyproject.toml
	$(PYTHON) -m venv $*
	$*/bin/python -m pip install --quiet "pip>=25.1"
	$*/bin/python -m pip install --quiet --editable . $(PACKAGES)
	touch $@

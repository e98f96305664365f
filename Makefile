PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
OLDEST := .venv/oldest
EXTRAS := joblib optuna pocketsphinx praat submitit tensorboard transformers workspaces

.PHONY: demo test test-slow test-oldest lint bench gpu-check calibrate install

demo: $(INSTALLED)
	$(BIN)/python train.py

test: $(INSTALLED)
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest -n 2 --dist loadfile -m "not slow"

test-slow: $(INSTALLED)
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest -n 2 --dist loadfile -m slow

test-oldest: $(INSTALLED)
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(OLDEST)
	$(BIN)/uv pip compile --quiet --python $(BIN)/python --resolution lowest-direct --no-deps \
		$(addprefix --extra=,$(EXTRAS)) --output-file $(OLDEST)/versions.txt pyproject.toml
	$(BIN)/uv pip install --quiet --python $(OLDEST)/bin/python --compile-bytecode \
		--constraint $(OLDEST)/versions.txt --editable ".[dev]"
	OMP_NUM_THREADS=1 $(OLDEST)/bin/python -m pytest -n 2 --dist loadfile

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(INSTALLED)
	$(BIN)/uv pip install --quiet --python $(BIN)/python --constraint constraints.txt --editable ".[bench]"
	$(BIN)/python -m benchmarks $(BENCH)

gpu-check: $(INSTALLED)
	$(BIN)/python -m benchmarks.gpu_check

calibrate: $(INSTALLED)
	OMP_NUM_THREADS=1 $(BIN)/python -m calibration $(CLAIMS)

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode \
		--constraint constraints.txt --editable ".[dev]"
	touch $@

PYTHON ?= python3
BIN := .venv/bin

.PHONY: install install-train serve test lint bench constraints

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

# PyTorch is large. Only training, its tests and its type checks need it.
install-train: .venv/installed
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[train]'

serve: install
	$(BIN)/sigatlas serve $(ARGS)

test: install
	$(BIN)/python -m pytest $(ARGS)

lint: install-train
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: install
	$(BIN)/python -m benchmarks $(ARGS)

# Pins the newest versions that pyproject.toml allows.
constraints:
	scratch=$$(mktemp -d) && $(PYTHON) -m venv $$scratch && \
	$$scratch/bin/python -m pip install --quiet '.[dev,train]' && \
	$$scratch/bin/python -m pip freeze --exclude sigatlas | sed 's/+cpu$$//' > constraints.txt && \
	rm -r $$scratch

PYTHON ?= python3
BIN := .venv/bin

.PHONY: install serve test lint bench constraints

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

serve: install
	$(BIN)/sigatlas serve $(ARGS)

test: install
	$(BIN)/python -m pytest $(ARGS)

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: install
	$(BIN)/python -m benchmarks $(ARGS)

# Pins the newest versions that pyproject.toml allows.
constraints:
	scratch=$$(mktemp -d) && $(PYTHON) -m venv $$scratch && \
	$$scratch/bin/python -m pip install --quiet '.[dev]' && \
	$$scratch/bin/python -m pip freeze --exclude sigatlas > constraints.txt && rm -r $$scratch

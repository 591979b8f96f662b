# `make demo` and `make test` set up their own environment in .venv.
PYTHON ?= python3
BIN := .venv/bin
# Set it to run the long tests too: the database servers, emulators, largest models and the whole manual.
LONG ?= $(CI)

.PHONY: demo test lint kernels clean

demo: .venv/installed
	$(BIN)/c50compile build examples/penguins.csv --target species -o out/

test: .venv/installed-test
	$(BIN)/python -m pytest --numprocesses auto --dist loadfile $(if $(LONG),,-m "not long")

lint: .venv/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

kernels: .venv/installed-test
	$(BIN)/python -m tests.support.record_kernels > kernels.json
	mv kernels.json c50compile/support/

clean:
	rm -rf .venv out

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed; try: make PYTHON=python3.11 ...")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-test: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[test]'
	touch $@ .venv/installed

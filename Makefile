# Every target sets up what it needs in a local virtual environment.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# The tests start hundreds of nodes, and each would compile the package again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo sim test lint

demo: $(VENV)/.has-ros
	$(BIN)/esgp demo

sim: $(VENV)/.has-sim
	$(BIN)/esgp sim --scene pick_and_place --animation sim.gif

# By default xdist leaves the files with the fewest tests to the end, and those are slow.
test: lint
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder --timeout 600

lint: $(VENV)/.has-everything
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/check-jsonschema --builtin-schema vendor.github-workflows .github/workflows/*.yml
	$(BIN)/check-jsonschema --builtin-schema vendor.citation-file-format CITATION.cff

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.has-ros: setup.py | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[ros]'
	touch $@

$(VENV)/.has-sim: setup.py | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[ros,sim]'
	touch $@

$(VENV)/.has-everything: setup.py | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[ros,formats,sim,bench,dev]'
	touch $@

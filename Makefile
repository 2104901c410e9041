PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
OPENSEARCH ?= $(VENV)/opensearch

.PHONY: demo test test-heavy test-opensearch test-lowest lint scrapyd

demo: $(VENV)/.core
	$(BIN)/python -m examples.demo

test: $(VENV)/.dev
	$(BIN)/pytest -n 3 -m "not heavy"

# The tests that need Scrapyd, Redis or Chromium, or take a minute.
test-heavy: $(VENV)/.dev
	$(BIN)/pytest -n 3 -m heavy

# Export to a real server, which micromamba installs from conda-forge.
test-opensearch: $(VENV)/.dev $(OPENSEARCH)/bin/opensearch
	OPENSEARCH_PREFIX=$(OPENSEARCH) $(BIN)/pytest tests/e2e/test_opensearch.py

# The tests again, with the lowest versions that requirements.txt admits.
test-lowest: $(VENV)/.lowest
	$(VENV)/lowest/bin/pytest -n 3 -m "not heavy"

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Without a safe path, this checkout would be imported in place of the deployed egg.
scrapyd: $(VENV)/.scrapyd
	PYTHONSAFEPATH=1 $(BIN)/scrapyd

$(VENV)/.core: pyproject.toml requirements.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	touch $@

$(OPENSEARCH)/bin/opensearch:
	micromamba create --yes --quiet --prefix $(abspath $(OPENSEARCH)) --channel conda-forge opensearch=3.5.0

$(VENV)/.lowest: pyproject.toml requirements.txt
	$(PYTHON) -m venv --clear $(VENV)/lowest
	$(VENV)/lowest/bin/pip install --quiet uv
	$(VENV)/lowest/bin/uv pip compile --quiet --resolution lowest-direct --only-binary :all: \
		--python $(VENV)/lowest/bin/python --output-file $(VENV)/lowest/constraints.txt requirements.txt
	$(VENV)/lowest/bin/pip install --quiet --constraint $(VENV)/lowest/constraints.txt --editable ".[dev]"
	touch $@

# Any other name is an extra of pyproject.toml.
$(VENV)/.%: $(VENV)/.core
	$(BIN)/pip install --quiet --editable ".[$*]"
	touch $@

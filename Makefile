PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: demo test test-heavy lint scrapyd

demo: $(VENV)/.core
	$(BIN)/python -m examples.demo

test: $(VENV)/.dev
	$(BIN)/pytest -n 3 -m "not heavy"

# The tests that need Scrapyd, Redis or Chromium, or take a minute.
test-heavy: $(VENV)/.dev
	$(BIN)/pytest -n 3 -m heavy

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

# Any other name is an extra of pyproject.toml.
$(VENV)/.%: $(VENV)/.core
	$(BIN)/pip install --quiet --editable ".[$*]"
	touch $@

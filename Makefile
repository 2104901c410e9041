PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
OPENSEARCH ?= $(VENV)/opensearch
LLAMA ?= $(VENV)/llama

.PHONY: demo test test-heavy test-opensearch test-search test-llm test-lowest lint scrapyd
.PHONY: weights weights-pages weights-filter weights-links

demo: $(VENV)/.core
	$(BIN)/python -m examples.demo

test: $(VENV)/.dev
	$(BIN)/pytest -n 3 -m "not heavy"

# The tests that need Scrapyd, Redis or Chromium, or run many commands.
test-heavy: $(VENV)/.dev
	$(BIN)/pytest -n 3 -m heavy

# Export to a real server, which micromamba installs from conda-forge.
test-opensearch: $(VENV)/.dev $(OPENSEARCH)/bin/opensearch
	OPENSEARCH_PREFIX=$(OPENSEARCH) $(BIN)/pytest tests/servers/test_opensearch.py

# Seeds from a real MediaWiki and a real searx: Debian's mediawiki, php-cli, php-sqlite3 and searx.
test-search: $(VENV)/.dev
	$(BIN)/pytest tests/servers/test_search.py

# A real llama.cpp server as teacher, which micromamba installs from conda-forge.
test-llm: $(VENV)/.dev $(VENV)/.test-llm $(LLAMA)/bin/llama-server
	PATH="$(abspath $(LLAMA))/bin:$$PATH" $(BIN)/pytest tests/servers/test_llm.py

# The tests again, with the lowest versions that requirements.txt admits.
test-lowest: $(VENV)/.lowest
	$(VENV)/lowest/bin/pytest -n 3 -m "not heavy"

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Fits every shipped weights file from nothing, given the data of docs/benchmarks.md. Each reads
# what the one before gives, so each drops the cached work that it outdates.
CACHE = $$($(BIN)/python -c "from benchmarks.webs import CACHE; print(CACHE)")
weights: weights-pages weights-filter weights-links

weights-pages: $(VENV)/.benchmarks
	$(BIN)/python -m benchmarks.page_types --save
	$(BIN)/python -m benchmarks.main_text --save
	$(BIN)/python -m benchmarks.features pages
	rm -rf "$(CACHE)"

weights-filter: $(VENV)/.benchmarks
	rm -rf "$(CACHE)/filter"
	$(BIN)/python -m benchmarks.filter
	$(BIN)/python -m benchmarks.features filter

weights-links: $(VENV)/.benchmarks
	rm -rf "$(CACHE)/practice" "$(CACHE)/harvest"
	$(BIN)/python -m benchmarks.pretrain
	$(BIN)/python -m benchmarks.features links

# Without a safe path, this checkout would be imported in place of the deployed egg.
scrapyd: $(VENV)/.scrapyd
	PYTHONSAFEPATH=1 $(BIN)/scrapyd

$(VENV)/.core: pyproject.toml requirements.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	touch $@

$(OPENSEARCH)/bin/opensearch:
	micromamba create --yes --quiet --prefix $(abspath $(OPENSEARCH)) --channel conda-forge opensearch=3.5.0

$(LLAMA)/bin/llama-server:
	micromamba create --yes --quiet --prefix $(abspath $(LLAMA)) --channel conda-forge llama.cpp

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

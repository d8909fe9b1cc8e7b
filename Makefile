PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test test-live lint benchmark

run: .venv/installed
	@$(BIN)/scrubjay

test: lint
	$(BIN)/pytest

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Uses the model that the environment names; docs/architecture.md shows a local one.
test-live: .venv/installed-dev
	$(BIN)/pytest -m live -s

# docs/benchmarks.md lists the parts and the further peers, which go in ARGS.
benchmark: .venv/installed-dev .venv-nanobot/installed
	$(BIN)/python -m benchmarks --nanobot .venv-nanobot/bin/python $(ARGS)

.venv-nanobot/installed: | $(BIN)/uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv-nanobot
	$(BIN)/uv pip install --quiet --compile-bytecode --python .venv-nanobot/bin/python \
		nanobot-ai==0.5.0 slack-sdk slackify-markdown aiohttp
	@touch $@

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

.venv/installed: pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --editable .
	@touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --editable '.[dev]'
	@touch $@ .venv/installed

PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint

demo: .venv/base
	$(BIN)/summarizer run examples/water-audit.md --model builtin --chunk-tokens 1500 --words 150
	@echo
	$(BIN)/summarizer trace summaries/water-audit.md.json 2

test: .venv/test
	$(BIN)/pytest -q -n 3

lint: .venv/lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/base: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e .
	touch $@

.venv/test .venv/lint: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e '.[$(@F)]'
	touch $@

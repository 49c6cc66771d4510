PYTHON_VERSION := $(strip $(shell cat .python-version))
PYTHON ?= $(if $(filter Windows_NT,$(OS)),py -$(PYTHON_VERSION),python$(PYTHON_VERSION))
EXTRAS ?= dev

BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
VENV := .venv/python-$(PYTHON_VERSION)
INSTALL_INPUTS := pyproject.toml requirements/constraints.txt \
	$(wildcard core/s4lens/knowledge/*/*.toml core/s4lens/store/migrations.py)
INSTALL := PIP_BUILD_CONSTRAINT=requirements/constraints.txt \
	$(BIN)/python -m pip install --quiet --constraint requirements/constraints.txt --editable
RESOLVE := $(BIN)/uv pip compile --quiet --system-certs --universal --no-header --no-annotate \
	--python-version $(PYTHON_VERSION)
DEMO := $(BIN)/s4lens --db .venv/demo.db

.PHONY: demo test lint docs vsix update-requirements
demo: .venv/installed
	$(DEMO) ingest examples/documents
	$(DEMO) ask "What replaces Z_OLD_PRICE?"
	$(DEMO) check examples/abap --fail-on never

test: .venv/installed-$(EXTRAS)
	$(BIN)/python -m pytest --numprocesses auto --dist loadfile $(PYTEST_ARGS)

lint: .venv/installed-$(EXTRAS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/installed
	$(BIN)/python -m s4lens.review.rule_docs docs/rules.md

vsix:
	npm run vsix --prefix lsp_server/editors/vscode

# Pins the latest releases that are compatible with each other, for all operating systems.
update-requirements: | $(VENV)
	$(BIN)/python -m pip install --quiet uv
	$(RESOLVE) --all-extras pyproject.toml >.venv/resolved.txt
	sed 's/ *;.*//' .venv/resolved.txt >requirements/constraints.txt
	$(RESOLVE) --constraint requirements/constraints.txt lite/pyproject.toml >.venv/resolved.txt
	sed 's/ *;.*//' .venv/resolved.txt >requirements/lite.txt

# `--clear` replaces an environment that another Python version created.
$(VENV):
	$(if $(shell $(PYTHON) --version 2>/dev/null),,$(error Install Python $(PYTHON_VERSION): \
		`$(PYTHON)` is not on the PATH, and onnxruntime has no build for a later version))
	$(PYTHON) -m venv --clear .venv
	@echo done >$@

# Installing also compiles the built-in knowledge.
.venv/installed: $(INSTALL_INPUTS) $(VENV)
	$(INSTALL) .
	@echo done >$@

.venv/installed-$(EXTRAS): $(INSTALL_INPUTS) $(VENV)
	$(INSTALL) ".[$(EXTRAS)]"
	@echo done >.venv/installed
	@echo done >$@

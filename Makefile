PYTHON ?= python3
PHOTOS ?= catalog/samples
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: demo test tools lint shipped clean

# Each folder of photos gets a run of its own, so that a second demo neither mixes with the first nor redoes it.
demo: .venv/installed
	@photos='$(subst ','\'',$(value PHOTOS))'; run="runs/demo-$$(printf %s "$$photos" | cksum | cut -d' ' -f1)"; \
	$(BIN)/dollhouse match "$$photos" --out "$$run" && \
	$(BIN)/dollhouse export "$$run" --out "$$run-scenes" && \
	$(BIN)/dollhouse report "$$run"

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses 2 --dist loadfile

# gltfpack and the Khronos validator, for the tests that skip without them.
tools: | $(BIN)/python
	npm install --silent --no-package-lock --prefix .venv/node gltfpack@1.3.0 gltf-validator@2.0.0-dev.3.10

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Rebuilds what catalog/ ships, apart from the cue network: see docs/training.md.
shipped: .venv/installed-dev
	$(if $(and $(TRUTH),$(STREETS)),,$(error Give TRUTH=labelled-rooms and STREETS="labelled-streets ..."))
	rm -rf runs/shipped
	$(BIN)/dollhouse train gate --truth "$(TRUTH)" $(addprefix --outdoors ,$(wildcard $(STREETS:=/photos) $(STREETS:=/left))) --out catalog/weights
	$(BIN)/dollhouse train outdoor $(addprefix --truth ,$(STREETS)) --out catalog/weights
	$(BIN)/dollhouse train layout --truth "$(TRUTH)" --out catalog/weights
	$(BIN)/dollhouse train ranker --truth "$(TRUTH)" --out catalog/weights
	$(BIN)/dollhouse synthesize --out runs/shipped/wide --count 250 --field-deg 70 110
	$(BIN)/dollhouse catalog generate --out runs/shipped/unordered
	$(BIN)/dollhouse match "$(TRUTH)/photos" runs/shipped/wide/photos --layout-only --out runs/shipped/run
	$(BIN)/dollhouse catalog order runs/shipped/run --catalog runs/shipped/unordered --out runs/shipped/ordered
	rm catalog/built-in/*
	cp runs/shipped/ordered/* catalog/built-in/

clean:
	find pipeline tests -name __pycache__ -prune -exec rm -r {} +

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable ".[dev]"
	@touch $@ .venv/installed

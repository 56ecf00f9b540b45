PYTHON ?= python$(shell cat .python-version)
PHOTOS ?= catalog/samples
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: demo test tools lint network shipped clean

# Each folder of photos gets a run of its own, so that a second demo neither mixes with the first nor redoes it.
demo: .venv/installed
	@photos='$(subst ','\'',$(value PHOTOS))'; run="runs/demo-$$(printf %s "$$photos" | cksum | cut -d' ' -f1)"; \
	$(BIN)/dollhouse match "$$photos" --out "$$run" && \
	$(BIN)/dollhouse export "$$run" --out "$$run-scenes" && \
	$(BIN)/dollhouse report "$$run"

# The two processes fill two cores, so threads of torch and BLAS would only wait for each other.
test: .venv/installed-dev
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

# gltfpack and the Khronos validator, for the tests that skip without them. They need the Node.js of .node-version.
tools: | $(BIN)/python
	npm install --silent --no-package-lock --prefix .venv/node gltfpack@1.3.0 gltf-validator@2.0.0-dev.3.10

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The recipes of what catalog/ ships; docs/training.md describes the folders.
# TRUTH has depth and labels, BOXED has boxes, UNLABELLED is plain photos, and FURNITURE is textured 3D models.
TRAIN := $(BIN)/dollhouse train
CUES = $(TRAIN) cues --truth "$(TRUTH)" --cache runs/network/cache
OTHER_PHOTOS = --boxes "$(BOXED)" --unlabelled "$(UNLABELLED)" --catalog runs/network/catalog
ALL_PHOTOS = $(OTHER_PHOTOS) --renders 2000 --teacher runs/network/maps

network: .venv/installed-dev
	$(if $(and $(TRUTH),$(BOXED),$(UNLABELLED),$(FURNITURE)),,$(error Give TRUTH, BOXED, UNLABELLED and FURNITURE))
	test -d runs/network/catalog || $(BIN)/dollhouse catalog build "$(FURNITURE)" --out runs/network/catalog
	$(CUES) --no-detector --out runs/network/maps
	$(CUES) $(ALL_PHOTOS) --start-from runs/network/maps --steps 1500 --out runs/network/frozen
	$(CUES) $(ALL_PHOTOS) --start-from runs/network/frozen --steps 1800 --out catalog/weights
	$(CUES) $(OTHER_PHOTOS) --renders 400 --backbone facebook/dinov2-base --start-from catalog/weights --teacher-boxes --steps 900 --out runs/network/base
	cp runs/network/base/cues.safetensors catalog/weights/cues-best.safetensors

shipped: .venv/installed-dev
	$(if $(and $(TRUTH),$(BOXED),$(UNLABELLED),$(STREETS)),,$(error Give TRUTH, BOXED, UNLABELLED and STREETS="DIR..."))
	rm -rf runs/shipped
	$(TRAIN) gate --count 240 --truth "$(TRUTH)" --rooms "$(BOXED)/photos" --rooms "$(UNLABELLED)" $(addprefix --outdoors ,$(wildcard $(STREETS:=/photos) $(STREETS:=/left))) --out catalog/weights
	$(TRAIN) outdoor $(addprefix --truth ,$(STREETS)) --out catalog/weights
	$(TRAIN) layout --truth "$(TRUTH)" --out catalog/weights
	$(TRAIN) ranker --truth "$(TRUTH)" --boxes "$(BOXED)" --out catalog/weights
	$(BIN)/dollhouse synthesize --homes --count 400 --seed 21 --field-deg 75 105 --out runs/shipped/homes-1
	$(BIN)/dollhouse synthesize --homes --count 320 --seed 23 --field-deg 70 105 --out runs/shipped/homes-2
	$(TRAIN) merger --truth "$(TRUTH)" --truth runs/shipped/homes-1 --truth runs/shipped/homes-2 --out catalog/weights
	$(BIN)/dollhouse catalog generate --out runs/shipped/unordered
	$(BIN)/dollhouse match "$(TRUTH)/photos" "$(UNLABELLED)" --layout-only --no-reject --out runs/shipped/run
	$(BIN)/dollhouse catalog order runs/shipped/run --catalog runs/shipped/unordered --out runs/shipped/ordered
	rm catalog/built-in/*
	cp runs/shipped/ordered/* catalog/built-in/

clean:
	find pipeline tests -name __pycache__ -prune -exec rm -r {} +

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 14))' || { echo "Install Python 3.14, or give make PYTHON=PATH."; false; }
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable ".[dev]"
	@touch $@ .venv/installed

PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test torch test-oldest lint bench bench-quality bench-torch reproduce clean

demo: $(VENV)/.product
	mkdir -p build
	$(BIN)/aucrank demo --report build/demo.html

test: lint
	$(BIN)/pytest -q -n auto

# PyTorch is large, so `make test` skips its tests until this has run.
torch: | $(BIN)/python
	$(BIN)/pip install -q torch==2.13.0

test-oldest: | $(BIN)/python
	$(BIN)/pip install -q uv
	$(BIN)/uv venv -q --clear --python $(BIN)/python $(VENV)-oldest
	$(BIN)/uv pip install -q --native-tls --python $(VENV)-oldest/bin/python --resolution lowest-direct -e ".[test]"
	$(VENV)-oldest/bin/pytest -q -n auto

lint: $(VENV)/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# See docs/reproduction.md. QUICK=1 only checks the setup.
reproduce: $(VENV)/.bench
	$(BIN)/python -m benchmarks.reproduce "$(or $(DATA),$(error Name the folder of data sets: make reproduce DATA=dir))" \
		$(if $(filter-out 0,$(QUICK)),--quick) $(if $(PAPER),--paper $(PAPER)) $(if $(KERNEL_ROWS),--kernel-rows $(KERNEL_ROWS))

# See docs/pytorch.md. LibAUC's other dependencies, gigabytes of them, serve nothing that is called here.
bench-torch: $(VENV)/.bench torch
	$(BIN)/pip install -q --no-deps libauc==2.0.1 tqdm
	$(BIN)/python -m benchmarks.pytorch.speed
	$(BIN)/python -m benchmarks.pytorch.quality --data "$(or $(DATA),$(error Name the folder of data sets: make bench-torch DATA=dir))"

bench: $(VENV)/.bench
	$(BIN)/python -m benchmarks.speed $(if $(DATA),--data "$(DATA)") $(CASES)

# See docs/autoranker.md. It resumes from build/quality.
bench-quality: $(VENV)/.bench $(VENV)-asreview/.installed
	$(BIN)/python -m benchmarks.quality --asreview $(VENV)-asreview/bin/python \
		--data "$(or $(DATA),$(error Name the folder of data sets: make bench-quality DATA=dir))" $(SECTIONS)

clean:
	rm -rf $(VENV) $(VENV)-oldest $(VENV)-asreview build dist

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.product: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e .
	touch $@

# A rival whose pinned libraries must not replace ours.
$(VENV)-asreview/.installed:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install -q "asreview>=3.0,<3.1"
	touch $@

# One stamp for each extra of pyproject.toml.
$(VENV)/.test $(VENV)/.bench: $(VENV)/.%: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e ".[$*]"
	touch $@

PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
INSTALL = $(BIN)/python -m pip install --quiet --constraint constraints.txt

# The public data sets, where they lie beside the clone.
ifneq ($(wildcard ../shared/data),)
export ALSOLIKED_DATA ?= $(abspath ../shared/data)
endif

.PHONY: demo test oldest lint bench bench-all

demo: $(VENV)/.core
	$(BIN)/alsoliked recommend examples/five-members.csv Asha -n 3
	$(BIN)/alsoliked similar-items examples/library.csv Dracula -n 5
	$(BIN)/alsoliked recommend examples/library.csv M007 -n 5

test: $(VENV)/.test
	$(BIN)/python -m pytest --numprocesses 2 --dist loadgroup

# The parts that lean on a library's details, with the oldest versions that pyproject.toml allows.
oldest: $(VENV)/.test
	$(BIN)/python -m pip install --quiet --upgrade --no-deps --target $(VENV)/oldest -r oldest.txt
	PYTHONPATH=$(abspath $(VENV))/oldest NUMBA_CACHE_DIR=$(abspath $(VENV))/oldest/cache \
		$(BIN)/python -m pytest --numprocesses 2 \
		tests/test_cli.py tests/test_columns.py tests/test_editing.py tests/test_kernels.py \
		tests/test_exports.py tests/test_layouts.py tests/test_reading.py tests/test_sources.py \
		tests/test_spellings.py tests/test_values.py tests/test_words.py \
		tests/test_attributes.py tests/test_mail.py tests/test_products.py

lint: $(VENV)/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: $(VENV)/.bench
	$(BIN)/python benchmarks/speed.py

bench-all: $(VENV)/.bench
	$(BIN)/python benchmarks/speed.py fit recommend calls similarities learned --chart docs/speed.png
	for part in commands scaling service cluster accuracy evidence lists; do $(BIN)/python benchmarks/$$part.py || exit; done

$(VENV)/.core: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) 'pip>=25.1'
	$(INSTALL) --editable .
	touch $@

$(VENV)/.test $(VENV)/.bench: $(VENV)/.%: $(VENV)/.core
	$(INSTALL) --editable '.[server,spark]' --group $*
	touch $@

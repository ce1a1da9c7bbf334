BIN := .venv/bin
READY := .venv/.ready

.PHONY: run test lint types bench

run: $(READY)
	$(BIN)/python app.py

test: $(READY)
	$(BIN)/python -m pytest -q -n 2

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

# mypy does not follow the package's __path__, so it reads the installed layout through links.
types: $(READY)
	rm -rf build/types && mkdir -p build/types/knotlab
	ln -s $(addprefix $(CURDIR)/,$(wildcard knotlab/*.py) $(dir $(wildcard knotlab/*/__init__.py)) models data components) build/types/knotlab/
	cd build/types && ../../$(BIN)/mypy --config-file ../../pyproject.toml --cache-dir ../../.mypy_cache -p knotlab

bench: $(READY)
	$(BIN)/pip install -q --no-deps -r benchmarks/requirements.txt
	$(BIN)/python -m benchmarks $(ONLY)

$(READY): requirements.txt requirements-dev.txt
	python3 -m venv .venv
	$(BIN)/pip install -q -r requirements-dev.txt
	touch $@

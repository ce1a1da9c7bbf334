BIN := .venv/bin
READY := .venv/.ready

.PHONY: run test test-lowest lint types bench

run: $(READY)
	$(BIN)/python app.py

test: $(READY)
	$(BIN)/python -m pytest -q -n 2 --dist worksteal

# The tests that lean hardest on libraries, with each at the lowest version that pyproject.toml allows.
LOWEST := tests/test_api.py tests/test_result.py tests/analysis tests/data tests/storage tests/components/export \
	tests/components/server/test_guards.py tests/components/server/test_serving.py \
	tests/models/test_against_r.py tests/models/estimators/test_smoothers.py tests/models/diagnostics
test-lowest: $(READY)
	$(BIN)/uv venv -q --clear --python $(BIN)/python build/lowest
	$(BIN)/uv pip install -q --python build/lowest --resolution lowest-direct -r pyproject.toml
	$(BIN)/uv pip install -q --python build/lowest $$(grep -E '^(hypothesis|openpyxl|polars|psutil|pytest|scikit-learn)' requirements-dev.txt)
	build/lowest/bin/python -m pytest -q -n 2 --dist worksteal $(LOWEST)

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

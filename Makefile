# Each target makes its own environment in .venv, with the Python that .python-version names.
# If that is not found, give its path: make PYTHON=/path/to/python
VENV ?= .venv
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: book serve test test-pages lab outputs install-cells lab-pictures lint lint-js bench environment
.PHONY: assignments solutions pdf slides

book: environment
	$(BIN)/jupyter-book build . --all --warningiserror --keep-going

# It needs Chromium, and adds a link to the site.
pdf: book
	$(BIN)/python -m booktools.pdf

# It needs Node.js 26.
slides: environment
	npm ci
	$(BIN)/python -m course.slides

# A browser runs Python only in a page that is served. make serve PORT=8080
PORT ?= 8000
serve: _build/html/index.html
	$(BIN)/python -m http.server $(PORT) --bind 127.0.0.1 --directory _build/html

_build/html/index.html:
	$(MAKE) book

MARKS ?= not pages and not exhaustive
# Two processes share the cores, and BLAS's threads would spin while they wait for one.
test: environment
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses 2 --dist loadgroup -m "$(MARKS)"

# It builds the site, and needs Chromium.
test-pages:
	$(MAKE) test MARKS="pages and not exhaustive"

lab: environment
	$(BIN)/python -m jupyterlab book

# make outputs CHAPTERS="2 16"
outputs: environment
	$(BIN)/python -m booktools.refresh $(CHAPTERS)

# After a change to the repository's address in _config.yml.
install-cells: environment
	$(BIN)/python -m booktools.install_cell

# After a change to how a lab looks.
lab-pictures: environment
	$(BIN)/python -m booktools.lab_pictures

lint: environment
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# It needs Node.js 26.
lint-js:
	npm ci
	npm run lint

# make assignments SEED="a phrase of yours". See docs/course.md.
assignments solutions: environment
	$(BIN)/python -m pip install -q -e ".[course]"
	$(BIN)/python -m course $@ --seed "$$SEED"

# make bench PARTS="training inference"
bench: environment
	$(BIN)/python -m pip install -e ".[pytorch]"
	$(BIN)/python -m benchmarks $(PARTS)

environment:
	@sh booktools/environment.sh "$(VENV)" "$(BIN)"

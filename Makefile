PYTHON ?= python3
WORKERS ?= 2
BIN := .venv/bin

.PHONY: lab test lint generate notebooks bench fidelity messages site

# Open the chapters. ARGS go to JupyterLab: make lab ARGS="--no-browser --port 8890"
lab: .venv/.installed
	$(BIN)/python -m workbench lab $(ARGS)

# The cells of a chapter share a kernel, so each file stays on one worker.
test: .venv/.installed-dev
	$(BIN)/python -m pytest -n $(WORKERS) --dist loadfile --nbval --nbval-current-env tests notebooks $(ARGS)

lint: .venv/.installed-dev
	$(BIN)/python -m ruff check .
	$(BIN)/python -m ruff format --check .
	$(BIN)/python -m mypy

# Write the export lists and C++ headers that follow from the Python definitions.
generate: .venv/.installed
	$(BIN)/python tools/generate.py

# Run the chapters and store their text and stills. For one, with no browser:
# make notebooks ARGS="--text-only notebooks/01_add.ipynb"
notebooks: .venv/.installed-dev
	$(BIN)/python tests/refresh_notebooks.py $(ARGS)

# Speed against peers and targets. For some sections: make bench ARGS="emulator browser"
# The Pallas rows need an extra: .venv/bin/pip install -e ".[bench]"
bench: .venv/.installed-dev
	$(BIN)/python benchmarks/bench.py $(ARGS)

# The course as a static site, in site/. It needs npm. For another folder: make site ARGS=/srv/www/course
site: .venv/.installed
	$(BIN)/python tools/site/build.py $(ARGS)

# The model's times against published measurements.
fidelity: .venv/.installed-dev
	$(BIN)/python benchmarks/fidelity.py $(ARGS)

# Bring the catalogues in workbench/locale up to date with the English, and count what is left to translate.
messages: .venv/.installed-dev
	$(BIN)/python tests/catalogue.py $(ARGS)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "Python 3.11 or newer is needed. Name one with: make PYTHON=python3.11 $(MAKECMDGOALS)" >&2; exit 1; }
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --disable-pip-version-check -e .
	touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --disable-pip-version-check -e ".[dev]"
	touch .venv/.installed $@

PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: demo test notebooks lint results

demo: $(VENV)/has-package
	$(BIN)/nporacle learn examples/mystery.bench

test: $(VENV)/has-test
	$(BIN)/pytest -q -n 2

notebooks: $(VENV)/has-notebooks
	$(BIN)/jupyter-execute --timeout 300 notebooks/*.ipynb

lint: $(VENV)/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The rows behind docs/results.md. This takes about an hour, and needs ABC, Yosys and an idle machine.
RUN = $(BIN)/python benchmarks
ROWS = benchmarks/results
ISCAS = $(patsubst %,iscas85/c%.bench,17 432 499 880 1355 1908 2670 3540 5315 6288 7552)
results: $(VENV)/has-peers
	$(if $(DATA),,$(error Name the folder of benchmarks: make results DATA=folder))
	$(RUN)/reach.py $(DATA) --no-abc-proof --timeout 120 $(ISCAS) --seed 1 2 3 > $(ROWS)/iscas85.csv
	$(RUN)/reach.py $(DATA) $$(grep -v i10 $(DATA)/sets/reach.txt) > $(ROWS)/reach.csv
	$(RUN)/reach.py $(DATA) --no-abc-proof alu:0 alu:1 alu:2 alu:3 code:0 code:1 code:2 > $(ROWS)/structured.csv
	$(RUN)/contest.py $(DATA) $(patsubst %,iscas85/c%.bench,432 499 880) > $(ROWS)/contest.csv
	$(RUN)/datapaths.py --csv $(ROWS)/datapaths.csv
	$(RUN)/words.py netlists $(DATA) --csv $(ROWS)/words.csv
	$(RUN)/words.py boxes $(DATA) --csv $(ROWS)/words_boxes.csv
	$(RUN)/words.py expressions $(DATA) b2:7 merged2 --csv $(ROWS)/words_expressions.csv
	$(RUN)/programs.py > $(ROWS)/programs.csv
	$(RUN)/locks.py $(DATA) > $(ROWS)/locks.csv
	$(RUN)/observations.py $(DATA)/iwls2020 --seed 0 1 2 --csv $(ROWS)/observations.csv
	$(RUN)/peers/samplers.py sample $(DATA) > $(ROWS)/samples-a-second.csv

$(VENV)/has-package: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/has-%: $(VENV)/has-package
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@

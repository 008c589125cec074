# make demo    Build into .venv, draw a simulated sample, fit it and plot the fit.
# make test    Check the formatting, lints and types, and run every test.
# make bench   Time Hessia beside its peers. Pass options in ARGS.
# make clean   Remove all that these made.

PYTHON ?= python3
BIN := .venv/bin

# The extension and the Rust tests share one release build. `--workspace` gives the dependencies
# the features that they have under maturin, so excluding the bindings would build everything twice.
# The bindings have no Rust tests, so cargo never rebuilds PyO3 with settings other than maturin's.
DEVELOP := VIRTUAL_ENV="$(CURDIR)/.venv" $(BIN)/maturin develop --release
CARGO_TEST := cargo test --release --workspace

.PHONY: demo test bench install clean
.NOTPARALLEL:

demo: install
	@mkdir -p demo
	$(BIN)/hessia sample examples/peak.toml --seed 1 --output demo/peak.csv
	$(BIN)/hessia fit examples/peak.toml --data demo/peak.csv --json demo/peak.json --plot demo/peak.png
	@echo
	@echo "The plot is $(CURDIR)/demo/peak.png, and the job is examples/peak.toml."
	@echo "To use hessia yourself, run: . $(BIN)/activate"

test: $(BIN)/maturin
	cargo fmt --all --check
	PYO3_PYTHON="$(CURDIR)/$(BIN)/python" cargo clippy --workspace --all-targets -- -D warnings
	$(DEVELOP) --extras test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy python
	$(CARGO_TEST)
	$(BIN)/python -m pytest

bench: $(BIN)/maturin
	$(DEVELOP) --extras bench
	$(BIN)/python benchmarks/run.py $(ARGS)

install: $(BIN)/maturin
	$(DEVELOP) $(if $(EXTRAS),--extras $(EXTRAS))

$(BIN)/maturin:
	@command -v cargo >/dev/null || { echo "Hessia needs Rust: see https://rustup.rs" >&2; exit 1; }
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "Hessia needs Python 3.11 or later. Name one: make PYTHON=python3.12" >&2; exit 1; }
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check "maturin>=1.9,<2"

clean:
	rm -rf .venv target dist demo .mypy_cache .ruff_cache .pytest_cache
	rm -f python/hessia/_core*.so python/hessia/_core*.pyd
	find . -name __pycache__ -type d -prune -exec rm -rf {} +

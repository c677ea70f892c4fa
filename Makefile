# The newest Python on PATH, since 3.11 gets an older mitmproxy, which holds other packages back
# (SECURITY.md). To choose another, remove .venv and run `make PYTHON=python3.12`.
PYTHON ?= $(shell for python in python3.14 python3.13 python3.12; do \
  $$python -c 'import ensurepip' 2>/dev/null && echo $$python && exit; done; echo python3)
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip --disable-pip-version-check --quiet
FUZZ_SECONDS ?= 60
KINGFISHER := kingfisher-bin==2.14.0

.PHONY: demo quick test lint wide releases libraries matrix bench bench-gauntlet secrets fuzz pins lock
.PHONY: clients frameworks

demo: $(VENV)/.ready clients
	$(BIN)/litmus demo
	@printf "\nTo put litmus on your PATH: . $(BIN)/activate\n"

# The tests that start no client, and none that takes seconds.
quick: $(VENV)/.ready
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist worksteal -m "not (client or slow or wide)"

test: $(VENV)/.ready clients frameworks
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist worksteal

lint: $(VENV)/.ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

# The tests that take too long for every change: each client at each boundary, and
# wrapped by `record`, in its terminal interface too, which needs tmux.
wide: $(VENV)/.ready clients frameworks
	$(BIN)/pytest -q -m wide tests/adapters tests/explain tests/litmus/hooking \
	  tests/litmus/recording tests/litmus/reproducing tests/litmus/wrapping

# Installs older releases of four clients, about 2 GB, and drives them.
OLDER := LITMUS_CACHE_DIR=build/releases/cache $(BIN)/litmus
PLAIN := --stand-in faithful --profile opaque-task-contract
releases: $(VENV)/.ready
	rm -rf build/releases/runs
	$(OLDER) record $(PLAIN) --repetitions 1 --output build/releases/runs \
	  --adapter codex-cli --client-version 0.113.0,0.140.0,0.172.0
	$(OLDER) record $(PLAIN) --repetitions 1 --output build/releases/runs \
	  --adapter claude-code --client-version 2.1.61,2.1.181
	$(OLDER) record $(PLAIN) --repetitions 1 --output build/releases/runs \
	  --adapter pi --client-version 0.62.0 --boundary manual,auto
	$(OLDER) verify build/releases/runs --require-pass
	$(OLDER) bisect $(PLAIN) --output build/releases/bisect \
	  --adapter gemini-cli --boundary resume --from 0.53.0 --to 0.72.0

# Records the clients at every boundary, fault and scenario, and rewrites their tables in docs/.
matrix: $(VENV)/.ready clients frameworks
	$(BIN)/python -m benchmarks.matrix

# In an environment of its own: cassetter's pytest plugin cannot load beside pytest-recording's.
bench: clients
	$(MAKE) .venv-bench/.ready VENV=.venv-bench
	.venv-bench/bin/python -m pip --disable-pip-version-check --quiet install cassetter==0.17.0 $(KINGFISHER)
	.venv-bench/bin/python -m benchmarks.compare
	.venv-bench/bin/python -m benchmarks.long_commands
	.venv-bench/bin/python -m benchmarks.redaction

# How much redact finds, beside two scanners (docs/sharing.md).
secrets: $(VENV)/.ready
	$(PYTHON) -m venv build/scanners
	build/scanners/bin/pip --disable-pip-version-check --quiet install detect-secrets==1.5.0 $(KINGFISHER)
	$(BIN)/python -m benchmarks.secrets.measure fresh --peers build/scanners/bin
	$(BIN)/python -m benchmarks.secrets.measure own

# The gauntlet's figures. LOCOMO names a copy of locomo10.json.
bench-gauntlet: $(VENV)/.ready clients
	$(BIN)/python -m benchmarks.gauntlet $(LOCOMO)

# The real memory libraries as arms, in an environment of their own. They need Python 3.12.
libraries:
	$(PYTHON) -m venv .venv-libraries
	.venv-libraries/bin/python -m pip --disable-pip-version-check --quiet install --no-compile \
	  --editable '.[mem0,langchain-summary]' mem0ai==2.2.1 langchain==1.7.1 hypothesis pytest
	.venv-libraries/bin/pytest -q tests/libraries/memory_arms.py

fuzz: $(VENV)/.ready
	$(PIP) install atheris==3.0.0
	for target in cassette answers prompts importers sessions edits; do \
	  $(BIN)/python -m fuzz.run $$target -max_total_time=$(FUZZ_SECONDS) || exit 1; \
	done

# Pins today's results of the stored runs. Each one that changes is a line in the changelog.
pins: $(VENV)/.ready
	PYTHONPATH=tests $(BIN)/python -m support.corpus

# Needs uv. The lock holds versions for every supported Python, and no download address.
lock:
	uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 \
	  --no-header --no-annotate --quiet --output-file requirements.lock

$(VENV)/.ready: requirements.lock pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "litmus needs Python 3.11 or later. Try: make PYTHON=python3.12")'
	@test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	@echo "Installing litmus into $(VENV), on $$($(BIN)/python --version): 350 MB, the first time."
	$(PIP) install --no-deps --requirement requirements.lock
	$(PIP) install --no-deps --no-build-isolation --editable .
	@touch $@

# The frameworks need newer SDKs than can always be installed beside litmus.
frameworks: .clients/frameworks/.ready

.clients/frameworks/.ready: .clients/frameworks.lock
	@echo "Installing LangChain and the OpenAI Agents SDK into .clients/frameworks."
	$(PYTHON) -m venv --clear .clients/frameworks
	.clients/frameworks/bin/python -m pip --disable-pip-version-check --quiet install --no-deps --requirement $<
	@touch $@

ifneq ($(shell command -v node >/dev/null && command -v npm),)
clients: .clients/.ready
else
clients:
	@echo "Node 20 or later was not found. Skipped: the real clients, and every step and test that needs one."
endif

# There is no lock file: each client pins its own binaries, and a lock would list only some platforms.
# Only two packages need their install scripts, which link the binary for this platform.
.clients/.ready: .clients/package.json
	@echo "Installing six coding agents into .clients: 1.6 GB, which can take some minutes."
	cd .clients && npm install --no-package-lock --ignore-scripts --no-audit --no-fund --loglevel error
	cd .clients && npm rebuild --loglevel error @anthropic-ai/claude-code opencode-ai
	@touch $@

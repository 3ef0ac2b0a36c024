# Every everyday command. `make help` lists them.

CARGO ?= cargo
SHARED ?= ../shared
TARGET_DIR := $(or $(CARGO_TARGET_DIR),target)
RELEASE := $(TARGET_DIR)/release/lockstep
PYTHON_TOOLS := $(abspath $(TARGET_DIR))/python
INSTALLED := $(abspath $(TARGET_DIR))/installed
export LOCKSTEP_SHARED := $(abspath $(SHARED))

.PHONY: run test conformance test-tools test-python faults rare-faults bench lint interface bare-metal test-install help
.PHONY: release opencl shared tools python wheel

run: release ## Check generated pixel events on a device
	@scripts/ensure-opencl $(RELEASE)
	$(RELEASE) run pixel

test: opencl ## The tests that need only OpenCL
	$(CARGO) test --locked --workspace --features lockstep-model/proptest
	$(TARGET_DIR)/debug/examples/fuzz-a-closure $(TARGET_DIR)/example
	grep -q '<failure' $(TARGET_DIR)/example/junit.xml

conformance: shared opencl ## Check against the reference data in SHARED
	$(CARGO) test --locked --workspace --features lockstep-model/proptest --test conformance

test-tools: tools python opencl ## Install and test with simulators, Oclgrind, XRT, Chromium and Slurm
	PATH="$(PYTHON_TOOLS)/bin:$$PATH" \
	$(CARGO) test --locked --workspace --features lockstep-model/proptest --test tools

test-python: wheel ## Test the Python package as pip installs it, with the cocotb example
	@scripts/install-packages iverilog libpython3-dev
	$(INSTALLED)/bin/pip install --quiet --disable-pip-version-check -c scripts/requirements.txt \
		cocotb pytest
	$(INSTALLED)/bin/pytest --quiet -p no:cacheprovider host/python/tests
	cd $(INSTALLED) && PYTHONPATH=$$(bin/python -c 'import site; print(*site.getsitepackages())') \
		$(PYTHON_TOOLS)/bin/stubtest _lockstep

faults: release tools python ## Plant faults, and show how `fuzz` finds and shrinks each
	@scripts/ensure-opencl $(RELEASE)
	PATH="$(PYTHON_TOOLS)/bin:$$PATH" python3 scripts/faults.py $(RELEASE)

rare-faults: release ## Hunt rare faults in C++ and RTL designs, beside libFuzzer
	@scripts/install-packages clang g++ libclang-rt-dev libclang1 verilator
	python3 scripts/rare_faults.py --lockstep $(RELEASE)

bench: shared release wheel ## Measure every CPU figure of docs/performance.md
	@scripts/ensure-opencl $(RELEASE)
	$(PYTHON_TOOLS)/bin/python scripts/bench.py $(RELEASE) $(SHARED) $(INSTALLED)/bin/python
	@scripts/install-packages g++ iverilog libclang1 verilator
	$(PYTHON_TOOLS)/bin/python scripts/bench_rtl.py $(RELEASE)

lint: python ## rustfmt, clippy, rustdoc, ruff and mypy, with warnings denied
	@scripts/install-packages g++
	$(CARGO) fmt --all --check
	$(CARGO) fmt --manifest-path tests/fuzz/Cargo.toml --check
	rustfmt --edition 2024 --check $$(find examples/link-monitor -name "*.rs" -not -path "*/target/*")
	$(CARGO) clippy --locked --workspace --all-features --all-targets \
		--test conformance --test tools -- -D warnings
	cp Cargo.lock tests/fuzz
	$(CARGO) clippy --manifest-path tests/fuzz/Cargo.toml --target-dir $(TARGET_DIR) -- -D warnings
	RUSTDOCFLAGS=-Dwarnings $(CARGO) doc --locked --workspace --all-features --no-deps
	$(PYTHON_TOOLS)/bin/ruff check --no-cache
	$(PYTHON_TOOLS)/bin/ruff format --no-cache --check
	$(PYTHON_TOOLS)/bin/mypy --strict --cache-dir=$(TARGET_DIR)/mypy scripts examples/own-pipeline \
		examples/pixel-cocotb host/python/lockstep host/python/_lockstep

interface: python opencl ## Check that every Rust item, flag, JSON key and JUnit name of a release is still there
	$(PYTHON_TOOLS)/bin/python scripts/interface.py $(TARGET_DIR)/debug/lockstep

bare-metal: opencl ## Run the core and the model on an emulated Cortex-M, and compare their bits with the host's
	LOCKSTEP=$(abspath $(TARGET_DIR))/debug/lockstep scripts/bare-metal

test-install: opencl ## Install from git and from the packaged crates, and run each binary
	scripts/test-install

help:
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 14

release:
	$(CARGO) build --locked --release

# With a test among them, the crates get the features that the tests need, and are built only once.
opencl:
	$(CARGO) build --locked --workspace --features lockstep-model/proptest --test e2e
	@scripts/ensure-opencl $(TARGET_DIR)/debug/lockstep

shared:
	@test -d "$(SHARED)" || { echo "error: the reference data is not in $(SHARED); set SHARED" >&2; exit 2; }

tools:
	@scripts/install-packages chromium g++ ghdl-mcode iproute2 iverilog libclang1 libxrt1 munge oclgrind \
		python3 slurm-wlm verilator

# The wheel, alone in a fresh environment. Its build reuses all that `release` has built.
wheel: python
	python3 -m venv --clear $(INSTALLED)
	$(INSTALLED)/bin/pip wheel --quiet --disable-pip-version-check --no-deps -w $(INSTALLED) .
	$(INSTALLED)/bin/pip install --quiet --disable-pip-version-check -c scripts/requirements.txt \
		$(INSTALLED)/*.whl

python: $(PYTHON_TOOLS)/requirements.txt

$(PYTHON_TOOLS)/requirements.txt: scripts/requirements.txt
	@python3 -c 'import ensurepip' 2>/dev/null || scripts/install-packages python3-venv libpython3-dev
	python3 -m venv $(PYTHON_TOOLS)
	$(PYTHON_TOOLS)/bin/pip install --quiet --disable-pip-version-check -r $<
	cp $< $@

# Fuzzes the decoder of ../pixel-verilator under Icarus Verilog and cocotb. `make BUG=1` plants a bug.
LOCKSTEP ?= lockstep
BUILD ?= build
EVENTS ?= 300

RTL := ../pixel-verilator/pixel_decoder.sv ../pixel-verilator/cabling_memory.sv
FOLDER := $(BUILD)/icarus$(if $(filter 1,$(BUG)),-bug)
PYTHON := $(BUILD)/venv/bin/python

# A Python test bench takes some thousands of words a second, so the events are kept short.
.PHONY: check clean
check: $(FOLDER)/sim.vvp $(BUILD)/venv/bin/cocotb-config
	$(LOCKSTEP) fuzz pixel --exec '$(PYTHON) testbench.py $(FOLDER) {in} {out}' \
	    --ports digis,errors --set words=64 --events $(EVENTS) --out $(BUILD)/failure

$(FOLDER)/sim.vvp: $(BUILD)/pixel_layouts.sv $(RTL)
	mkdir -p $(FOLDER)
	iverilog -g2012 $(if $(filter 1,$(BUG)),-DBUG_LIMIT) -s pixel_decoder -o $@ $^

$(BUILD)/pixel_layouts.sv:
	mkdir -p $(BUILD)
	$(LOCKSTEP) export --lang sv pixel > $@

$(BUILD)/venv/bin/cocotb-config:
	python3 -m venv $(BUILD)/venv
	$(PYTHON) -m pip install --quiet --disable-pip-version-check cocotb==2.1.0

clean:
	rm -rf $(BUILD)

.DELETE_ON_ERROR:

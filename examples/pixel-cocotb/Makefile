# Checks the decoder of ../pixel-verilator under Icarus Verilog and cocotb. `make BUG=1` plants a bug.
# First: pip install ../.. cocotb
LOCKSTEP ?= lockstep
PYTHON ?= python3
BUILD ?= build
EVENTS ?= 300

RTL := ../pixel-verilator/pixel_decoder.sv ../pixel-verilator/cabling_memory.sv
FOLDER := $(BUILD)/icarus$(if $(filter 1,$(BUG)),-bug)

.PHONY: check clean
check: $(FOLDER)/sim.vvp
	EVENTS=$(EVENTS) $(PYTHON) testbench.py $(FOLDER)

$(FOLDER)/sim.vvp: $(BUILD)/pixel_layouts.sv $(RTL)
	mkdir -p $(FOLDER)
	iverilog -g2012 $(if $(filter 1,$(BUG)),-DBUG_LIMIT) -s pixel_decoder -o $@ $^

$(BUILD)/pixel_layouts.sv:
	mkdir -p $(BUILD)
	$(LOCKSTEP) export --lang sv pixel > $@

clean:
	rm -rf $(BUILD)

.DELETE_ON_ERROR:

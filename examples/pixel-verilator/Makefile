# Fuzzes a pipelined SystemVerilog pixel decoder under Verilator. `make BUG=1` plants a bug.
LOCKSTEP ?= lockstep
BUILD ?= build
EVENTS ?= 3000

FOLDER := $(BUILD)/verilated$(if $(filter 1,$(BUG)),-bug)
SIM := $(FOLDER)/Vtestbench

.PHONY: check clean
check: $(SIM)
	$(LOCKSTEP) fuzz pixel --exec '$(SIM) +in={in} +out={out}' --ports digis,errors \
	    --events $(EVENTS) --out $(BUILD)/failure

$(SIM): $(BUILD)/pixel_layouts.sv $(BUILD)/vector_sets.sv pixel_decoder.sv cabling_memory.sv testbench.sv
	verilator --binary -j 0 -Wall -Wno-UNUSED $(if $(filter 1,$(BUG)),-DBUG_STALL) \
	    --top-module testbench --Mdir $(FOLDER) -MAKEFLAGS -s $^

$(BUILD)/pixel_layouts.sv:
	mkdir -p $(BUILD)
	$(LOCKSTEP) export --lang sv pixel > $@

$(BUILD)/vector_sets.sv:
	mkdir -p $(BUILD)
	$(LOCKSTEP) export --lang sv --vector-sets > $@

clean:
	rm -rf $(BUILD)

.DELETE_ON_ERROR:

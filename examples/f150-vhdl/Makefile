# Fuzzes a VHDL slicing engine for F150 under GHDL. `make BUG=1` plants a bug.
LOCKSTEP ?= lockstep
BUILD ?= build
EVENTS ?= 600

GHDL_FLAGS := --std=08 --workdir=$(BUILD)
SIM := ghdl run $(GHDL_FLAGS) testbench --ieee-asserts=disable-at-0 -gBUG=$(if $(filter 1,$(BUG)),true,false)

.PHONY: check clean
check:
	mkdir -p $(BUILD)
	$(LOCKSTEP) export --lang vhdl f150 > $(BUILD)/f150_layouts.vhd
	$(LOCKSTEP) export --lang vhdl --vector-sets > $(BUILD)/vector_sets.vhd
	ghdl analyze $(GHDL_FLAGS) $(BUILD)/f150_layouts.vhd $(BUILD)/vector_sets.vhd slicer.vhd testbench.vhd
	$(LOCKSTEP) fuzz f150 --stage slicing --exec '$(SIM) -gINPUTS={in} -gOUTPUTS={out}' \
	    --events $(EVENTS) --out $(BUILD)/failure

clean:
	rm -rf $(BUILD)

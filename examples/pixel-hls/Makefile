# Fuzzes an HLS-style pixel decoder in C simulation. `make BUG=1` plants a bug.
LOCKSTEP ?= lockstep
BUILD ?= build
EVENTS ?= 5000
CXXFLAGS ?= -O2 -Wall -Wextra -Wno-unknown-pragmas

SIM := $(BUILD)/csim$(if $(filter 1,$(BUG)),-bug)

.PHONY: check clean
check: $(SIM)
	$(LOCKSTEP) fuzz pixel --exec '$(SIM) {in} {out}' --events $(EVENTS) --out $(BUILD)/failure

$(SIM): decoder.cpp testbench.cpp decoder.h $(BUILD)/pixel_layouts.h $(BUILD)/vector_sets.h
	$(CXX) $(CXXFLAGS) $(if $(filter 1,$(BUG)),-DBUG) -I$(BUILD) -o $@ decoder.cpp testbench.cpp

$(BUILD)/pixel_layouts.h:
	mkdir -p $(BUILD)
	$(LOCKSTEP) export --lang c pixel > $@

$(BUILD)/vector_sets.h:
	mkdir -p $(BUILD)
	$(LOCKSTEP) export --lang c --vector-sets > $@

clean:
	rm -rf $(BUILD)

.DELETE_ON_ERROR:

# Fuzzes an HLS-style pixel decoder in C simulation. `make BUG=1` plants a bug.
# `make testbench` does the same through a test bench of its own, as any other simulator would.
LOCKSTEP ?= lockstep
BUILD ?= build
EVENTS ?= 5000
CXXFLAGS ?= -O2 -Wall -Wextra -Wno-unknown-pragmas

SIM := $(BUILD)/csim$(if $(filter 1,$(BUG)),-bug)

.PHONY: check testbench clean
check: $(BUILD)/pixel_layouts.h
	$(LOCKSTEP) fuzz pixel --cxx decoder.cpp -I $(BUILD) $(if $(filter 1,$(BUG)),-D BUG) \
		--events $(EVENTS) --out $(BUILD)/failure

testbench: $(SIM)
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

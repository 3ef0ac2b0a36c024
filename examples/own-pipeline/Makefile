# Fuzzes an OpenCL kernel against a Python model. BUG=1 plants a fault in the kernel.
LOCKSTEP ?= lockstep
BUILD ?= build

.PHONY: check
check:
	mkdir -p "$(BUILD)"
	cp pipeline.toml model.py "$(BUILD)"
	$(LOCKSTEP) export --lang python pipeline.toml > "$(BUILD)/layouts.py"
	$(LOCKSTEP) export --lang c pipeline.toml > "$(BUILD)/kernel.cl"
	$(if $(filter 1,$(BUG)),echo '#define BUG' >> "$(BUILD)/kernel.cl")
	cat kernel.cl >> "$(BUILD)/kernel.cl"
	$(LOCKSTEP) fuzz "$(BUILD)/pipeline.toml" --events 2000 --out "$(BUILD)/failure"

# Packs a pixel decoder as an .xo, and fuzzes it through the card's plan. `make BUG=1` plants a bug.
LOCKSTEP ?= lockstep
BUILD ?= build
EVENTS ?= 200

XO := $(BUILD)/pixel_decode$(if $(filter 1,$(BUG)),-bug).xo
FILES := $(XO:.xo=)

.PHONY: check clean
check: $(XO)
	$(LOCKSTEP) fuzz pixel --rtl $(XO) --set words=256 --events $(EVENTS) --out $(BUILD)/failure

$(XO): xo.xml kernel.xml pixel_decode.sv decode_word.sv
	mkdir -p $(FILES)/pixel_decode $(FILES)/ip_repo
	cp kernel.xml $(FILES)/pixel_decode
	cp decode_word.sv $(FILES)/ip_repo
	$(if $(filter 1,$(BUG)),echo '`define BUG',true) | cat - pixel_decode.sv > $(FILES)/ip_repo/pixel_decode.sv
	$(LOCKSTEP) export --lang sv pixel > $(FILES)/ip_repo/pixel_layouts.sv
	python3 -m zipfile -c $@ xo.xml $(FILES)/pixel_decode $(FILES)/ip_repo

clean:
	rm -rf $(BUILD)

.DELETE_ON_ERROR:

//! RTL as a target, under Verilator.

//! Xilinx cards.

"""The work of clip_loop.cpp under cocotb and Icarus Verilog.

Usage: clip_cocotb.py TOP BUILD CYCLES SOURCE...

It writes the processor seconds that the cycles took to BUILD/seconds.
"""

import random
import sys
import time
from pathlib import Path
from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import RisingEdge
from cocotb_tools.runner import get_runner


@cocotb.test()
async def stream(dut: Any) -> None:
    Clock(dut.clk, 2).start(start_high=False)
    dut.rst_n.value = dut.pedestal.value = 0
    await RisingEdge(dut.clk)
    dut.rst_n.value = 1
    rng, total, start = random.Random(1), 0, time.process_time()
    for _ in range(int(cocotb.plusargs["cycles"])):
        dut.samples_tdata.value = rng.getrandbits(16)
        dut.samples_tvalid.value = rng.random() < 0.75
        dut.clipped_tready.value = is_ready = rng.random() < 0.75
        await RisingEdge(dut.clk)
        if is_ready and dut.clipped_tvalid.value:
            total += int(dut.clipped_tdata.value)
    Path("seconds").write_text(str(time.process_time() - start))


if __name__ == "__main__":
    top, build, cycles, *sources = sys.argv[1:]
    runner = get_runner("icarus")
    runner.build(sources=sources, hdl_toplevel=top, build_dir=build)
    runner.test(test_module="clip_cocotb", hdl_toplevel=top, plusargs=[f"+cycles={cycles}"])

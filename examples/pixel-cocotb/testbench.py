"""Checks the pixel decoder under cocotb, with both of its sides stalling at random.

Usage: testbench.py BUILD, where BUILD holds the design as Icarus Verilog compiled it.
"""

import os
import random
import sys
from pathlib import Path
from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, RisingEdge
from cocotb_tools.check_results import get_results
from cocotb_tools.runner import get_runner

import lockstep

# A Python test bench takes some thousands of words a second, so the events are kept short.
PIXEL = lockstep.open("pixel", words=64)
EVENTS = int(os.environ.get("EVENTS", "300"))
# Long enough for the last word to leave the design, and for any that should not follow it.
DRAIN_CYCLES = 50


async def drive(dut: Any, event: lockstep.Event, stalls: random.Random) -> None:
    for word, fed in zip(event["words"].tolist(), event["feds"].repeat(2).tolist(), strict=True):
        while stalls.random() < 0.25:
            await RisingEdge(dut.clock)
        dut.in_word.value, dut.in_fed.value, dut.in_valid.value = word, fed, 1
        await RisingEdge(dut.clock)
        while not dut.in_ready.value:
            await RisingEdge(dut.clock)
        dut.in_valid.value = 0


async def monitor(dut: Any, board: lockstep.Scoreboard, stalls: random.Random) -> None:
    while True:
        dut.out_ready.value = stalls.random() < 0.75
        await RisingEdge(dut.clock)
        if dut.out_ready.value and dut.out_valid.value:
            if dut.out_is_digi.value:
                board.observe("digis", dut.out_digi.value)
            if dut.out_is_error.value:
                board.observe("errors", dut.out_error.value)


@cocotb.test()
async def decodes_as_the_model_does(dut: Any) -> None:
    dut.quality.value = PIXEL.constants["quality"].item()
    dut.record_errors.value = PIXEL.constants["record_errors"].item()
    dut.in_valid.value, dut.reset.value = 0, 1
    Clock(dut.clock, 2).start(start_high=False)
    await RisingEdge(dut.clock)
    dut.reset.value = 0

    stalls = random.Random(1)
    with PIXEL.scoreboard(EVENTS, fuzz=True, ports=["digis", "errors"]) as board:
        monitoring = cocotb.start_soon(monitor(dut, board, stalls))
        for event in board:
            await drive(dut, event, stalls)
        await ClockCycles(dut.clock, DRAIN_CYCLES)
        monitoring.cancel()
    cocotb.log.info("%s", board.report)


def main(build: Path) -> int:
    lockstep.write(build / "cabling.hex", PIXEL.constants["cabling"])
    results = get_runner("icarus").test(
        test_module="testbench",
        hdl_toplevel="pixel_decoder",
        hdl_toplevel_lang="verilog",
        build_dir=build,
        plusargs=[f"+in={build}"],
    )
    _, failures = get_results(results)
    return failures


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve()))

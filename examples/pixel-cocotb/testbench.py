"""Streams a vector set through the pixel decoder under cocotb: testbench.py BUILD IN OUT.

Both sides stall at random. Each event starts with an empty pipeline and the same random
numbers, so that a failure which needs a stall shows again when its event is replayed alone.
"""

import random
import sys
from pathlib import Path
from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import RisingEdge
from cocotb.types import LogicArray
from cocotb_tools.check_results import get_results
from cocotb_tools.runner import get_runner


def read_hex(path: Path) -> list[int]:
    return [int(line, 16) for line in path.read_text().split()]


def to_hex(value: LogicArray) -> str:
    """A digit with an unknown bit becomes x, which Lockstep reports as such."""
    bits = str(value)
    digits = (bits[start : start + 4] for start in range(0, len(bits), 4))
    return "".join("x" if digit.strip("01") else f"{int(digit, 2):x}" for digit in digits)


def write_port(stem: Path, events: list[list[str]]) -> None:
    stem.with_suffix(".hex").write_text("".join(f"{word}\n" for event in events for word in event))
    stem.with_suffix(".len").write_text("".join(f"{len(event):08x}\n" for event in events))


async def run_event(dut: Any, words: list[int], feds: list[int]) -> tuple[list[str], list[str]]:
    """Gives the event's digis and error records."""
    stalls = random.Random(1)
    digis: list[str] = []
    errors: list[str] = []
    sent = received = 0
    offered = False
    while received < len(words):
        # Once offered, a word stays until it is taken.
        if not offered and sent < len(words) and stalls.random() < 0.75:
            dut.in_word.value, dut.in_fed.value = words[sent], feds[sent // 2]
            offered = True
        ready = stalls.random() < 0.75
        dut.in_valid.value, dut.out_ready.value = offered, ready
        await RisingEdge(dut.clock)
        if offered and dut.in_ready.value:
            sent += 1
            offered = False
        if ready and dut.out_valid.value:
            received += 1
            if dut.out_is_digi.value:
                digis.append(to_hex(dut.out_digi.value))
            if dut.out_is_error.value:
                errors.append(to_hex(dut.out_error.value))
    return digis, errors


@cocotb.test()
async def decode_vector_set(dut: Any) -> None:
    inputs, outputs = (Path(str(cocotb.plusargs[name])) for name in ("in", "out"))
    assert read_hex(inputs / "dialect.hex") == [0], "this decoder has only the standalone dialect"
    [dut.quality.value] = read_hex(inputs / "quality.hex")
    [dut.record_errors.value] = read_hex(inputs / "record_errors.hex")
    words, feds = read_hex(inputs / "words.hex"), read_hex(inputs / "feds.hex")

    dut.reset.value = 1
    Clock(dut.clock, 2).start(start_high=False)
    await RisingEdge(dut.clock)
    dut.reset.value = 0

    results = []
    start = 0
    for length in read_hex(inputs / "words.len"):
        end = start + length
        results.append(await run_event(dut, words[start:end], feds[start // 2 : end // 2]))
        start = end
    write_port(outputs / "digis", [digis for digis, _ in results])
    write_port(outputs / "errors", [errors for _, errors in results])


def main() -> int:
    build, inputs, outputs = (Path(argument).resolve() for argument in sys.argv[1:])
    results = get_runner("icarus").test(
        test_module="testbench",
        hdl_toplevel="pixel_decoder",
        hdl_toplevel_lang="verilog",
        build_dir=build,
        # Lockstep may run several simulations at once, so each keeps its files to itself.
        test_dir=outputs,
        plusargs=[f"+in={inputs}", f"+out={outputs}"],
    )
    _, failures = get_results(results)
    return failures


if __name__ == "__main__":
    sys.exit(main())

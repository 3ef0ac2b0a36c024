"""Measures RTL as a target, beside cocotb and a bare Verilator loop on the same design.

Usage: bench_rtl.py LOCKSTEP

Cycles a second are per second of processor time. Lockstep's is that of all its processes, so it
includes generating the words, the C++ reference and the comparison.
"""

import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BASELINES = Path(__file__).resolve().parent / "baselines"
SOURCES = [BASELINES / "clip.v", BASELINES / "deep_clip.v"]
EVENTS, BARE_CYCLES, COCOTB_CYCLES = 10_000, 5_000_000, 10_000
REPEATS = 3


def output(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


def timed(*command: str | Path) -> tuple[float, str]:
    """The least processor time of a few runs, and what the command printed."""
    runs = []
    for _ in range(REPEATS):
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        printed = output(*command)
        runs.append((sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, printed))
    return min(runs)


def bare_rate(top: str, folder: Path) -> float:
    flags = ["--cc", "--exe", "--build", "-MAKEFLAGS", "OPT_FAST=-O2", "--prefix", "Vclip"]
    loop = BASELINES / "clip_loop.cpp"
    output("verilator", *flags, "--top-module", top, "--Mdir", folder, *SOURCES, loop)
    return BARE_CYCLES / timed(folder / "Vclip", str(BARE_CYCLES))[0]


def cocotb_rate(top: str, folder: Path) -> float:
    bench = BASELINES / "clip_cocotb.py"
    output(sys.executable, bench, top, folder, str(COCOTB_CYCLES), *SOURCES)
    return COCOTB_CYCLES / float((folder / "seconds").read_text())


def measure(lockstep: str, top: str, folder: Path) -> None:
    bare, cocotb = bare_rate(top, folder / "bare"), cocotb_rate(top, folder / "cocotb")
    print(f"| {top}, a bare Verilator loop | {bare / 1e6:.1f} million cycles/s |")
    print(f"| {top} under cocotb and Icarus | {cocotb:,.0f} cycles/s |")

    pipeline = folder / "clip.toml"
    rtl = [f"--rtl={source}" for source in SOURCES]
    output(lockstep, "init", *rtl, f"--cxx={BASELINES}/clip.cpp", "--top=clip", "--out", pipeline)
    pipeline.write_text(pipeline.read_text().replace("[rtl]", f'[rtl]\ntop = "{top}"'))
    for command in ("run", "fuzz"):
        check = [lockstep, command, str(pipeline), "--jobs", "1", "--events"]
        output(*check, "1")
        start = time.perf_counter()
        output(*check, "1")
        print(f"| {top}, a second {command} of one event | {time.perf_counter() - start:.2f} s |")
        seconds, summary = timed(*check, str(EVENTS))
        [cycles] = re.findall(r"ran for ([\d,]+) cycles", summary)
        rate = int(cycles.replace(",", "")) / seconds
        ratios = f"{rate / bare:.2f} of the bare loop, {rate / cocotb:.0f} times cocotb"
        print(f"| {top}, {command} | {rate / 1e6:.1f} million cycles/s, {ratios} |", flush=True)


def main() -> None:
    os.environ["PYTHONDONTWRITEBYTECODE"] = "1"
    print("| Work | Figure |\n|---|---|")
    for top in ("clip", "deep_clip"):
        with tempfile.TemporaryDirectory() as folder:
            measure(sys.argv[1], top, Path(folder))


if __name__ == "__main__":
    main()

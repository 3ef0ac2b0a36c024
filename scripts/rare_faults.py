#!/usr/bin/env python3
"""Hunts the rare faults of tests/rare-faults with `lockstep fuzz` and with libFuzzer.

Each hunt runs on one core and ends after a fixed CPU time, so other work on the machine does not
change the result. It needs Verilator, and clang with libFuzzer.
"""

import argparse
import json
import os
import re
import resource
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).resolve().parent.parent / "tests/rare-faults"
LEAST_SHARE_FOUND = 0.9
LEAST_SPEED_RATIO = 0.5


@dataclass(frozen=True)
class Design:
    name: str
    longest_input: int
    """In bytes, for libFuzzer: room for the longest event, or for three of a design with state."""
    faults: tuple[str, ...]

    @property
    def verilog(self) -> Path:
        return FOLDER / f"{self.name}.v"


DESIGNS = (
    Design(
        "packet",
        906,
        (
            "a 32-bit constant in four bytes",
            "a valid CRC",
            "a valid CRC, one type and one length",
            "a good packet after a bad one",
            "a valid CRC on 260 bytes",
            "good packets whose sequence number wraps",
        ),
    ),
    Design(
        "jets",
        144,
        (
            "an exact sum",
            "a tie for the lead, in one range",
            "16 towers in one narrow range",
            "an exact weighted sum",
            "an exact product",
            "three fields of one word",
        ),
    ),
    Design(
        "runs",
        20000,
        (
            "a run of exactly 300",
            "an output that ends on a burst of 512",
            "a 64-bit constant in two words",
            "a constant and then its complement",
            "a 12-bit address",
            "an exact parity",
        ),
    ),
    Design(
        "summer",
        4400,
        (
            "a 32-bit constant",
            "an exact running sum",
            "a 10-bit counter",
            "two constants in a row",
            "a run of 42 in one range",
        ),
    ),
    Design(
        "verifier",
        306,
        (
            "a valid CRC",
            "a good packet after a bad one",
            "a valid CRC and one type",
            "a 24-bit header",
            "a valid CRC on 65 bytes",
        ),
    ),
)


@dataclass(frozen=True)
class Hunt:
    is_won: bool
    calls: float
    """In a second of CPU time."""
    inputs: float
    """The same. One input of libFuzzer's holds several calls of a design with state."""


def session_seconds(session: int) -> float:
    """The CPU time of a session's processes, with that of the children that they have reaped."""
    ticks = 0
    for process in Path("/proc").glob("[0-9]*"):
        try:
            fields = (process / "stat").read_text().rpartition(")")[2].split()
        except OSError:
            continue
        if int(fields[3]) == session:
            ticks += sum(map(int, fields[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")


def reaped_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@dataclass(frozen=True)
class Bench:
    lockstep: str
    clang: str
    seconds: float
    scratch: Path

    def run(self, command: list[str], fault: int) -> tuple[str, float]:
        """What a command printed until it ended or its time was up, and the CPU time it took."""
        start, used = reaped_seconds(), 0.0
        with tempfile.TemporaryFile("w+") as printed:
            process = subprocess.Popen(
                ["taskset", "--cpu-list", str(max(os.sched_getaffinity(0))), *command],
                cwd=self.scratch,
                env={**os.environ, "FAULT": str(fault)},
                stdout=printed,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
            while process.poll() is None and used < self.seconds:
                time.sleep(0.1)
                used = max(used, session_seconds(process.pid))
            process.send_signal(signal.SIGINT)
            process.wait()
            printed.seek(0)
            return printed.read(), max(used, reaped_seconds() - start)

    def fuzz(self, design: Design) -> list[str]:
        return [self.lockstep, "fuzz", str(FOLDER / f"{design.name}.toml"), "--jobs=1", "--json"]

    def build(self, design: Design) -> None:
        """Builds the design for both tools, so that no hunt pays for that."""
        subprocess.run(
            [*self.fuzz(design), "--events=1"],
            cwd=self.scratch,
            check=True,
            stdout=subprocess.DEVNULL,
        )
        sources = [str(FOLDER / "libfuzzer.cpp")]
        if design.verilog.exists():
            made = self.scratch / f"{design.name}-model"
            verilator = ["verilator", "--cc", "-Wno-fatal", "-Wno-lint", "--prefix", "Vtop"]
            subprocess.run([*verilator, "--Mdir", made, design.verilog], check=True)
            root = subprocess.check_output(["verilator", "--getenv", "VERILATOR_ROOT"], text=True)
            include = Path(root.strip(), "include")
            runtime = [include / "verilated.cpp", include / "verilated_threads.cpp"]
            unit = made / "all.cc"
            unit.write_text(
                "".join(f'#include "{file}"\n' for file in [*runtime, *made.glob("*.cpp")])
            )
            sources += [str(unit), f"-I{made}", f"-I{include}", f"-I{include}/vltstd"]
        flags = ["-std=c++17", "-O1", "-w", "-fsanitize=fuzzer", f"-DDESIGN={design.name}"]
        subprocess.run(
            [self.clang, *flags, *sources, "-latomic", "-o", self.scratch / design.name], check=True
        )

    def ours(self, design: Design, fault: int, seed: int) -> Hunt:
        options = [f"--set=fault={fault}", f"--seed={seed}", "--time=100000"]
        printed, seconds = self.run([*self.fuzz(design), *options], fault)
        report = json.loads(printed)
        rate = report["events"] / seconds
        return Hunt(report["findings_total"] > 0, rate, rate)

    def theirs(self, design: Design, fault: int, seed: int) -> Hunt:
        options = ["-use_value_profile=1", f"-seed={seed}", f"-max_len={design.longest_input}"]
        printed, seconds = self.run([f"./{design.name}", *options], fault)
        calls, inputs = [(0, 0), *re.findall(r"calls: (\d+) inputs: (\d+)", printed)][-1]
        return Hunt("MISMATCH" in printed, int(calls) / seconds, int(inputs) / seconds)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("designs", nargs="*", help="default: all")
    parser.add_argument("--lockstep", type=Path, required=True, help="an optimised build")
    parser.add_argument("--clang", default="clang++-14")
    parser.add_argument("--seconds", type=float, default=10, help="of CPU time, for each hunt")
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()

    seeds, totals, hunts, ratios = range(1, arguments.seeds + 1), [0, 0], 0, []
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(
            str(arguments.lockstep.resolve()), arguments.clang, arguments.seconds, Path(scratch)
        )
        tools = (bench.ours, bench.theirs)
        print("| Design | Fault | Lockstep | libFuzzer |\n|---|---|---|---|")
        for design in DESIGNS:
            if arguments.designs and design.name not in arguments.designs:
                continue
            bench.build(design)
            for number, fault in enumerate(design.faults, 1):
                found = [sum(tool(design, number, seed).is_won for seed in seeds) for tool in tools]
                totals = [total + count for total, count in zip(totals, found, strict=True)]
                hunts += len(seeds)
                print(f"| {design.name} | {fault} | {found[0]} | {found[1]} |", flush=True)
            ours, theirs = (tool(design, 0, 1) for tool in tools)
            if ours.is_won or theirs.is_won:
                sys.exit(f"{design.name} fails with no fault")
            ratios.append(ours.calls / theirs.calls)
            rates = f"{ours.calls:,.0f} | {theirs.calls:,.0f}, in {theirs.inputs:,.0f} inputs"
            print(f"| {design.name} | none: calls a second | {rates} |", flush=True)
    print(f"\nOf {hunts} hunts, Lockstep won {totals[0]} and libFuzzer {totals[1]}.")
    print(f"Lockstep made {min(ratios):.2f} to {max(ratios):.2f} times libFuzzer's calls a second.")
    finds_enough = totals[0] >= max(LEAST_SHARE_FOUND * hunts, totals[1])
    return 0 if finds_enough and min(ratios) >= LEAST_SPEED_RATIO else 1


if __name__ == "__main__":
    sys.exit(main())

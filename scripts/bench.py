"""Measures the CPU figures of docs/performance.md, each beside its baseline in the same run.

Usage: bench.py LOCKSTEP SHARED PYTHON, where PYTHON has the package installed
"""

import json
import os
import random
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# What upstream's code took on one thread, in runs of the yardstick loop.
UPSTREAM_PIXEL = 4.9
UPSTREAM_ECAL = 176.0
REPEATS = 3
DIFF_WORDS = 10_000_000
LINKS, FRAMES = 72, 40_000
# Of every 54 frames, the first 48 are a packet.
PERIOD, PACKET = 54, 48


@dataclass
class Usage:
    seconds: float
    megabytes: float


def usage(command: list[str], status: int) -> Usage:
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, ended, resources = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(ended)
    if process.returncode != status:
        sys.exit(f"{shlex.join(command)} exited {process.returncode}")
    return Usage(time.perf_counter() - start, resources.ru_maxrss * 1024 / 1e6)


def row(work: str, figure: str) -> None:
    print(f"| {work} | {figure} |", flush=True)


def step_time(report: dict[str, Any], step: str) -> float:
    return float(next(entry["median_ns"] for entry in report["steps"] if entry["step"] == step))


def word_rows() -> Iterator[tuple[int, list[str]]]:
    """Each frame's number, and a random 64-bit word for each link."""
    rng = random.Random(0)
    for frame in range(FRAMES):
        yield frame, rng.randbytes(8 * LINKS).hex(" ", 8).split()


def phase(frame: int) -> int:
    """0 at a packet's start, 1 inside it, 2 at its end, and 3 between packets."""
    position = frame % PERIOD
    return (position > 0) + (position >= PACKET - 1) + (position >= PACKET)


def emp_lines() -> Iterator[str]:
    yield "ID: bench\nLink " + " ".join(f"{link:03}" for link in range(LINKS))
    for frame, words in word_rows():
        flags = ("0101", "0001", "0011", "0000")[phase(frame)]
        yield f"Frame {frame:04}  " + "".join(f"  {flags} {word}" for word in words)


def apx_lines() -> Iterator[str]:
    yield "#Sideband ON\n#LinkLabel " + " ".join(f"LINK_{link:02}" for link in range(LINKS))
    for frame, words in word_rows():
        sideband = ("03", "01", "09", "00")[phase(frame)]
        yield f"{frame:#06x}" + "".join(f"    0x{sideband} 0x{word}" for word in words)


def ila_lines() -> Iterator[str]:
    yield "Sample in Buffer,Sample in Window,TRIGGER,tdata[63:0],tvalid,tlast"
    yield "Radix - UNSIGNED,UNSIGNED,UNSIGNED,HEX,HEX,HEX"
    for sample, word in enumerate(word for _, words in word_rows() for word in words):
        yield f"{sample},{sample},0,{word},{('1,0', '1,0', '1,1', '0,0')[phase(sample)]}"


def cosim_lines() -> Iterator[str]:
    yield "[[[runtime]]]"
    for call, words in word_rows():
        yield f"[[transaction]] {call}\n0x" + "\n0x".join(words) + "\n[[/transaction]]"
    yield "[[[/runtime]]]"


def write_waveform(waveform: Path, reference: Path) -> None:
    """A VCD of just over 1 GB, in which every clock has a 64-bit word, and those words in hex."""
    rng, now = random.Random(0), 0
    words = [rng.getrandbits(64) for _ in range(1 << 16)]
    changes, listed = [f"b{word:b} d" for word in words], "".join(f"{word:x}\n" for word in words)
    with waveform.open("w") as vcd, reference.open("w") as hex_list:
        vcd.write("$var wire 1 c clk $end\n$var wire 64 d tdata $end\n$enddefinitions $end\n")
        while vcd.tell() < 1e9:
            for change in changes:
                vcd.write(f"#{now}\n0c\n{change}\n#{now + 5}\n1c\n")
                now += 10
            hex_list.write(listed)


class Bench:
    def __init__(self, lockstep: str, shared: Path, folder: Path) -> None:
        self.lockstep, self.shared, self.folder = lockstep, shared, folder
        self.yardstick = folder / "yardstick"
        source = shared / "yardstick.c"
        subprocess.run(["cc", "-O2", source, "-lm", "-o", self.yardstick], check=True)

    def bench(self, *arguments: str | Path) -> dict[str, Any]:
        command = [self.lockstep, "bench", *arguments, "--json"]
        report: dict[str, Any] = json.loads(subprocess.check_output(command))
        return report

    def run(self, arguments: str, status: int = 0) -> Usage:
        return usage([self.lockstep, "run", *arguments.split()], status)

    def model(self, *arguments: str | Path) -> tuple[float, float]:
        """The model's time for an event on one thread, in yardsticks and in microseconds."""
        pairs = []
        for _ in range(REPEATS):
            yardstick = float(subprocess.check_output([self.yardstick]))
            nanoseconds = self.bench(*arguments, "--model", "--jobs", "1")["ns_per_event"]
            pairs.append((nanoseconds / yardstick, nanoseconds / 1e3))
        return statistics.median_low(pairs)

    def models(self) -> None:
        for name, data, upstream in [
            ("pixel", "pixel/outside/dump.bin", UPSTREAM_PIXEL),
            ("ecal", "ecal/digis.tsv", UPSTREAM_ECAL),
        ]:
            sticks, micro = self.model(name, self.shared / data)
            ratio = f"{upstream / sticks:.1f} times upstream"
            row(f"{name} model", f"{micro:,.0f} µs, {sticks:.2f} yardsticks, {ratio}")
        sticks, micro = self.model("f150", "--set", "size=full")
        row("f150 model, full event", f"{micro / 1e3:.0f} ms, {sticks:.0f} yardsticks")

        sizes = [f"size={size}" for size in ("tenth", "full")]
        alone = ["--model", "--jobs", "1", "--batch", "1"]
        tenth, full = (self.bench("f150", "--set", size, *alone) for size in sizes)
        for step in (entry["step"] for entry in full["steps"] if "model" in entry["step"]):
            growth = step_time(full, step) / step_time(tenth, step)
            row(f"f150 {step}, full over tenth", f"{growth:.1f} times")

        for name in ("pixel", "f150", "ecal"):
            one, two = (self.bench(name, "--model", "--jobs", jobs) for jobs in "12")
            gain = one["ns_per_event"] / two["ns_per_event"]
            row(f"{name} model, two threads over one", f"{gain:.2f} times")
            cost = step_time(one, "compare equal ports") / step_time(one, "memcmp of their bytes")
            row(f"{name}, comparing equal ports", f"{cost:.2f} times memcmp")

    def python(self, python: str) -> None:
        dump = self.shared / "pixel/outside/dump.bin"
        command: list[str | Path] = [python, Path(__file__).with_name("bench_python.py"), dump]
        runs = []
        for _ in range(REPEATS):
            rust = self.bench("pixel", dump, "--model", "--jobs", "1")["ns_per_event"] / 1e3
            two_words, whole = map(float, subprocess.check_output(command).split())
            runs.append((whole / rust, whole, two_words))
        ratio, whole, two_words = statistics.median_low(runs)
        row("pixel model from Python, two words", f"{two_words:.1f} µs")
        row("pixel model from Python, dump.bin", f"{whole:.0f} µs, {ratio:.2f} times Rust")

    def runs(self) -> None:
        for name in ("pixel", "f150", "ecal"):
            second = [self.run(f"{name} --events 1") for _ in range(2)][-1]
            row(f"{name}, a second run of one event", f"{second.seconds:.2f} s")
        for fault, status in [("", 0), ("--inject flip", 1)]:
            few, many = (
                self.run(f"pixel --set words=64 --events {events} {fault}", status)
                for events in (100_000, 1_000_000)
            )
            memory = f"{many.megabytes:.0f} MB, against {few.megabytes:.0f} MB for a tenth"
            row(f"a million small pixel events {fault}", f"{many.seconds:.1f} s, {memory}")
        full = self.run("f150 --set size=full --events 4 --jobs 1")
        row("f150, full events on one job", f"{full.megabytes:.0f} MB")

    def diffs(self) -> None:
        rng = random.Random(0)
        expected, actual, other = (self.folder / f"{name}.hex" for name in "abc")
        with expected.open("w") as good, actual.open("w") as bad, other.open("w") as unrelated:
            # A piece at a time: a child's peak memory starts from its parent's.
            for _ in range(100):
                piece, noise = (rng.randbytes(8 * DIFF_WORDS // 100) for _ in range(2))
                faulty = bytearray(piece)
                faulty[rng.randrange(len(piece))] ^= 1
                for file, words in [(good, piece), (bad, bytes(faulty)), (unrelated, noise)]:
                    file.write(words.hex("\n", 8) + "\n")

        def best(*command: str | Path) -> Usage:
            runs = [usage([str(word) for word in command], 1) for _ in range(REPEATS)]
            return min(runs, key=lambda run: run.seconds)

        gnu = best("diff", "-i", expected, actual)
        for work, path in [("100 faults", actual), ("nothing in common", other)]:
            ours = best(self.lockstep, "diff", expected, path)
            row(
                f"diff, ten million words, {work}", f"{ours.seconds:.2f} s, {ours.megabytes:.0f} MB"
            )
        row("GNU diff -i, 100 faults", f"{gnu.seconds:.2f} s, {gnu.megabytes:.0f} MB")

    def formats(self) -> None:
        formats: list[tuple[str, Callable[[], Iterator[str]], str]] = [
            ("EMP", emp_lines, ""),
            ("APx", apx_lines, ""),
            ("ILA", ila_lines, "--column tdata --valid tvalid --last tlast"),
            ("co-simulation", cosim_lines, ""),
        ]
        expected, actual = (str(self.folder / name) for name in ("expected.txt", "actual.txt"))
        for name, lines, flags in formats:
            with open(expected, "w") as file:
                file.writelines(f"{line}\n" for line in lines())
            shutil.copy(expected, actual)
            count = ["env", "LC_ALL=C", "wc", "-w", expected, actual]
            diff = [self.lockstep, "diff", expected, actual, *flags.split()]
            pairs = [(usage(diff, 0), usage(count, 0)) for _ in range(REPEATS)]
            ours, wc = (min(run.seconds for run in runs) for runs in zip(*pairs, strict=True))
            figure = f"{ours:.2f} s, {ours / wc:.2f} times wc -w, {pairs[0][0].megabytes:.0f} MB"
            row(f"diff, two {name} files of {LINKS * FRAMES:,} words", figure)

        with open(expected, "w") as file:
            calls = (f"[[transaction]] {n}\n{n:#x}\n[[/transaction]]\n" for n in range(2_000_000))
            file.write("[[[runtime]]]\n")
            file.writelines(calls)
            file.write("[[[/runtime]]]\n")
        shutil.copy(expected, actual)
        run = usage([self.lockstep, "diff", expected, actual], 0)
        row("diff, two million one-word transactions", f"{run.megabytes:.0f} MB")

        waveform, reference = self.folder / "wave.vcd", self.folder / "wave.hex"
        write_waveform(waveform, reference)
        signals = ["--clock", "clk", "--column", "tdata"]
        run = usage([self.lockstep, "diff", str(reference), str(waveform), *signals], 0)
        row("diff, a VCD of 1 GB", f"{run.seconds:.1f} s, {run.megabytes:.0f} MB")


def main() -> None:
    print("| Work | Figure |\n|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(sys.argv[1], Path(sys.argv[2]), Path(folder))
        bench.models()
        bench.python(sys.argv[3])
        bench.runs()
        bench.diffs()
        bench.formats()
    subprocess.run([bench.lockstep, "bench", "memory"], check=True)


if __name__ == "__main__":
    main()

"""The mutation run: changes the kernels mechanically, and counts what `fuzz --thorough` finds.

Usage: mutants.py LOCKSTEP [PIPELINE...] [--sample N] [--seed S]

A mutant moves one comparison or constant by one, narrows one counter or address to 16 bits, or
bounds one loop as a buffer would. It is equivalent if clang compiles it to the same code, or if
tests/faults/equivalent.txt gives a reason. A whole run takes hours, and is no part of CI.
"""

import argparse
import json
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

EQUIVALENT = Path(__file__).resolve().parent.parent / "tests/faults/equivalent.txt"
# A search is bounded by events, so that a slow machine finds the same mutants.
EVENTS = {"pixel": 12_000, "f150": 4_000, "ecal": 2_100}
# A mutant that loops for ever is found by this deadline, in seconds.
DEADLINE = 60
WANTED = 0.95

# Only a card, a GPU, `--ports digis` or another dialect runs these.
IDLE = re.compile(
    r"pixel_decode|pixel_stream.*|stream_rows|ecal_amplitude_(gpu|reset)"
    r"|.*cmssw.*|address_exists|continues_run"
)
FUNCTION = re.compile(r"^\w[^\n(;={]*?(\w+)\([^{;]*\{(?:[^\n]*\}$|.*?^\})", re.M | re.S)
NEIGHBOUR = {"<": "<=", "<=": "<", ">": ">=", ">=": ">", "==": "!=", "!=": "=="}
COUNTERS = "at|index|place|count|found|clusters|footer"
LENGTHS = "count|length|end|stop|channels|clusters|slice_count|in.stop|layer.count"


@dataclass(frozen=True)
class Mutant:
    kind: str
    function: str
    start: int
    end: int
    text: str

    def applied(self, source: str) -> str:
        return source[: self.start] + self.text + source[self.end :]

    def line(self, source: str) -> str:
        """The line with the change in it, as the list of equivalent mutants has it."""
        first = source.rfind("\n", 0, self.start) + 1
        return self.applied(source)[first:].partition("\n")[0].partition("//")[0].strip()


def changes(code: str, buffers: str) -> Iterator[tuple[str, re.Match[str], str]]:
    """Each kind of change, with the text whose first group it replaces, and what it puts there."""
    for found in re.finditer(r" ([<>]=?|[=!]=) ", code):
        yield "comparison", found, NEIGHBOUR[found[1]]
    for found in re.finditer(r"(?<![\w.+-])(0x[\da-f]+|\d+)(?=[uUlL]*\b(?!\.))", code):
        yield "constant", found, str(int(found[1], 0) + 1)
    for found in re.finditer(r"(?<![\w.])(\d+\.\d+)f", code):
        yield "constant", found, f"{float(found[1]) * 1.01 or 0.01:.9f}"
    for found in re.finditer(rf"^ +(uint) (?:{COUNTERS}) =", code, re.M):
        yield "counter", found, "ushort"
    for found in re.finditer(rf"\b(?:{buffers})\[([a-z][^][]*)\]", code):
        yield "counter", found, f"(ushort)({found[1]})"
    for found in re.finditer(rf"; \w+ < ({LENGTHS})\b(?=[; ])", code):
        for depth in (1 << 10, 1 << 16):
            yield "buffer", found, f"min((ulong){found[1]}, {depth}ul)"


def mutants(source: str) -> list[Mutant]:
    def blank(found: re.Match[str]) -> str:
        return " " * len(found[0])

    code = re.sub(r"//.*", blank, source)
    buffers = "|".join(re.findall(r"__global (?:const )?\w+ \*(\w+)", code))
    return [
        Mutant(
            kind,
            function[1],
            function.start() + found.start(1),
            function.start() + found.end(1),
            text,
        )
        for function in FUNCTION.finditer(code)
        if not IDLE.fullmatch(function[1])
        for kind, found, text in changes(function[0], buffers)
    ]


def optimised(source: str) -> str:
    """The kernels as LLVM's optimiser leaves them; nothing if they do not compile."""
    command = ["clang", "-x", "cl", "-O2", "-S", "-emit-llvm", "-o", "-", "-"]
    return subprocess.run(command, input=source, capture_output=True, text=True, check=False).stdout


def has_timeout(report: dict[str, Any]) -> bool:
    return any(finding["kind"] == "timeout" for finding in report["findings"])


def verdict(lockstep: str, pipeline: str, source: str, seed: int) -> str:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "mutant.cl").write_text(source)
        search = f"--thorough --events {EVENTS[pipeline]} --seed {seed} --timeout {DEADLINE}"
        command = [lockstep, "fuzz", pipeline, "--source", "mutant.cl", "--json", *search.split()]
        ended = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if ended.returncode == 2 and "the kernels do not compile" in ended.stderr:
        return "does not compile"
    if ended.returncode == 2:
        sys.exit(ended.stderr)
    if ended.returncode == 1 and has_timeout(json.loads(ended.stdout)):
        return "hung"
    # A kernel that writes outside its buffers can take a CPU's OpenCL runtime with it.
    return {0: "missed", 1: "found"}.get(ended.returncode, "crashed")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lockstep", type=Path)
    parser.add_argument("pipelines", nargs="*", default=list(EVENTS))
    parser.add_argument("--sample", type=int, help="mutants of each kind in each pipeline")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    lockstep, equivalent = str(options.lockstep.resolve()), EQUIVALENT.read_text().splitlines()

    counts: Counter[str] = Counter()
    print("| Pipeline | Kind | Verdict | Mutant |\n|---|---|---|---|")
    for pipeline in options.pipelines:
        source = subprocess.check_output([lockstep, "list", pipeline, "--source"], text=True)
        every, taken, sound = mutants(source), Counter[str](), optimised(source)
        if not sound:
            sys.exit(f"clang cannot compile the kernels of {pipeline}")
        random.Random(options.seed).shuffle(every)
        for mutant in every:
            if taken[mutant.kind] == options.sample:
                continue
            taken[mutant.kind] += 1
            line, changed, result = mutant.line(source), mutant.applied(source), "equivalent"
            listed = line in equivalent or f"{mutant.function}: {line}" in equivalent
            if not listed and optimised(changed) != sound:
                result = verdict(lockstep, pipeline, changed, options.seed)
            counts[result] += 1
            shown = line.replace("|", r"\|")
            print(f"| {pipeline} | {mutant.kind} | {result} | `{shown}` |", flush=True)

    print("\n" + ", ".join(f"{count} {result}" for result, count in counts.most_common()))
    noticed = counts["found"] + counts["hung"] + counts["crashed"]
    sys.exit(0 if noticed and noticed >= WANTED * (noticed + counts["missed"]) else 1)


if __name__ == "__main__":
    main()

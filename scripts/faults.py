"""The fault-finding benchmark: plants each fault, and prints what `run` and `fuzz` make of it.

Usage: faults.py LOCKSTEP [PATTERN_OF_NAMES]

It fails unless every fault is found, shrinks far enough and replays. Times are shown, not judged.
"""

import json
import re
import shlex
import subprocess
import sys
import tempfile
import time
import tomllib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent
# A search is bounded by events, so that a slow machine finds the same faults.
FUZZ_EVENTS = 500_000
AT_ONCE = 2


@dataclass
class Fault:
    """One change to a pipeline's OpenCL C, and the flags under which it matters."""

    name: str
    find: str
    replace: str
    flags: list[str] = field(default_factory=list)
    max_words: int | None = None
    # Only this stage's kernels are compiled, which is most of a fault's cost.
    stage: str | None = None
    # The events of a search with --thorough, where the fault needs one.
    thorough: int | None = None


@dataclass
class Pipeline:
    """A file of tests/faults. A shrunk event may have `max_words` in the `measured` ports."""

    name: str
    measured: list[str]
    max_words: int
    faults: list[Fault]
    flags: list[str] = field(default_factory=list)
    plain_events: int = 100

    @staticmethod
    def read(path: Path) -> "Pipeline":
        table = tomllib.loads(path.read_text())
        faults = [Fault(**fault) for fault in table.pop("fault")]
        return Pipeline(path.stem, faults=faults, **table)


def call(command: list[str], allowed: tuple[int, ...]) -> subprocess.CompletedProcess[str]:
    ended = subprocess.run(command, capture_output=True, text=True, check=False)
    if ended.returncode not in allowed:
        sys.exit(f"{shlex.join(command)} exited {ended.returncode}:\n{ended.stderr}")
    return ended


def event_sizes(folder: Path, ports: list[str]) -> list[int]:
    files = [folder / f"{port}.len" for port in ports]
    lengths = [[int(line, 16) for line in file.read_text().split()] for file in files]
    return [sum(event) for event in zip(*lengths, strict=True)]


def attempt(lockstep: str, pipeline: Pipeline, fault: Fault, folder: Path) -> tuple[str, bool]:
    """The fault's row of the table, and whether it passes."""
    source = call([lockstep, "list", pipeline.name, "--source"], (0,)).stdout
    if source.count(fault.find) != 1:
        sys.exit(f"{fault.name}: the kernels hold {fault.find!r} {source.count(fault.find)} times")
    faulty, failure = folder / "faulty.cl", folder / "failure"
    faulty.write_text(source.replace(fault.find, fault.replace))
    common = [pipeline.name, "--source", str(faulty), "--json", *pipeline.flags, *fault.flags]
    common += ["--stage", fault.stage] if fault.stage else []

    # This also compiles the kernels, which the times then leave out.
    plain = call([lockstep, "run", *common, "--events", str(pipeline.plain_events)], (0, 1))
    start = time.perf_counter()
    search = ["--events", str(fault.thorough or FUZZ_EVENTS), "--out", str(failure)]
    search += ["--thorough"] if fault.thorough else []
    report = json.loads(call([lockstep, "fuzz", *common, *search], (0, 1)).stdout)
    whole = time.perf_counter() - start

    row = f"| {pipeline.name} | {fault.name} | {'yes' if plain.returncode else 'no'} |"
    if report["verdict"] != "mismatch":
        return f"{row} NOT FOUND | | |", False
    call([lockstep, *shlex.split(report["reproduce"])[1:]], (1,))
    sizes = event_sizes(failure, pipeline.measured)
    is_small = max(sizes) <= (fault.max_words or pipeline.max_words)
    shrunk = " + ".join(map(str, sizes)) + ("" if is_small else " TOO LARGE")
    return f"{row} {report['search_seconds']:.2f} | {whole:.2f} | {shrunk} |", is_small


def main() -> None:
    lockstep, wanted = sys.argv[1], "".join(sys.argv[2:])
    print("| Pipeline | Fault | Plain events catch it | Found, s | Shrunk, s | Words left |")
    print("|---|---|---|---:|---:|---:|")
    pipelines = map(Pipeline.read, sorted((REPOSITORY / "tests/faults").glob("*.toml")))
    results = []
    # Most of the time goes to compiling, which uses one core for each fault.
    with tempfile.TemporaryDirectory() as root, ThreadPoolExecutor(AT_ONCE) as pool:
        attempts = [
            pool.submit(attempt, lockstep, pipeline, fault, Path(tempfile.mkdtemp(dir=root)))
            for pipeline in pipelines
            for fault in pipeline.faults
            if re.search(wanted, f"{pipeline.name} {fault.name}")
        ]
        for row, passes in (future.result() for future in attempts):
            print(row, flush=True)
            results.append(passes)
    print(f"\nfaults: {sum(results)} passed, {results.count(False)} failed")
    sys.exit(0 if results and all(results) else 1)


if __name__ == "__main__":
    main()

"""The fault-finding benchmark: plants each fault, and prints what `run` and `fuzz` make of it.

Usage: faults.py LOCKSTEP [PART_OF_A_NAME]

It fails unless every fault is found, shrinks far enough and replays. Times are shown, not judged.
"""

import json
import shlex
import subprocess
import sys
import tempfile
import time
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent
# These bound the search by events, so that a slow machine finds the same faults.
PLAIN_EVENTS = 100
FUZZ_EVENTS = 500_000


@dataclass
class Fault:
    """One change to a pipeline's OpenCL C, and the flags under which it matters."""

    name: str
    find: str
    replace: str
    flags: list[str] = field(default_factory=list)
    max_words: int | None = None


@dataclass
class Pipeline:
    """A file of tests/faults. A shrunk event may have `max_words` in the `measured` ports."""

    name: str
    measured: list[str]
    max_words: int
    faults: list[Fault]

    @staticmethod
    def read(path: Path) -> "Pipeline":
        table = tomllib.loads(path.read_text())
        faults = [Fault(**fault) for fault in table["fault"]]
        return Pipeline(path.stem, table["measured"], table["max_words"], faults)


def call(command: list[str], allowed: tuple[int, ...]) -> subprocess.CompletedProcess[str]:
    ended = subprocess.run(command, capture_output=True, text=True, check=False)
    if ended.returncode not in allowed:
        sys.exit(f"{shlex.join(command)} exited {ended.returncode}:\n{ended.stderr}")
    return ended


def event_sizes(folder: Path, ports: list[str]) -> list[int]:
    files = [folder / f"{port}.len" for port in ports]
    lengths = [[int(line, 16) for line in file.read_text().split()] for file in files]
    return [sum(event) for event in zip(*lengths, strict=True)]


def attempt(lockstep: str, pipeline: Pipeline, fault: Fault, folder: Path) -> bool:
    source = call([lockstep, "list", pipeline.name, "--source"], (0,)).stdout
    if source.count(fault.find) != 1:
        sys.exit(f"{fault.name}: the kernels hold {fault.find!r} {source.count(fault.find)} times")
    faulty, failure = folder / "faulty.cl", folder / "failure"
    faulty.write_text(source.replace(fault.find, fault.replace))
    common = [pipeline.name, "--source", str(faulty), "--json", *fault.flags]

    # This also compiles the kernels, which the times then leave out.
    plain = call([lockstep, "run", *common, "--events", str(PLAIN_EVENTS)], (0, 1))
    start = time.perf_counter()
    search = ["--events", str(FUZZ_EVENTS), "--out", str(failure)]
    report = json.loads(call([lockstep, "fuzz", *common, *search], (0, 1)).stdout)
    whole = time.perf_counter() - start

    row = f"| {pipeline.name} | {fault.name} | {'yes' if plain.returncode else 'no'} |"
    if report["verdict"] != "mismatch":
        print(f"{row} NOT FOUND | | |", flush=True)
        return False
    call([lockstep, *shlex.split(report["reproduce"])[1:]], (1,))
    sizes = event_sizes(failure, pipeline.measured)
    is_small = max(sizes) <= (fault.max_words or pipeline.max_words)
    shrunk = " + ".join(map(str, sizes)) + ("" if is_small else " TOO LARGE")
    print(f"{row} {report['search_seconds']:.2f} | {whole:.2f} | {shrunk} |", flush=True)
    return is_small


def main() -> None:
    lockstep, wanted = sys.argv[1], "".join(sys.argv[2:])
    print("| Pipeline | Fault | Plain events catch it | Found, s | Shrunk, s | Words left |")
    print("|---|---|---|---:|---:|---:|")
    results = []
    for path in sorted((REPOSITORY / "tests/faults").glob("*.toml")):
        pipeline = Pipeline.read(path)
        for fault in pipeline.faults:
            if wanted in f"{pipeline.name} {fault.name}":
                with tempfile.TemporaryDirectory() as folder:
                    results.append(attempt(lockstep, pipeline, fault, Path(folder)))
    print(f"\nfaults: {sum(results)} passed, {results.count(False)} failed")
    sys.exit(0 if results and all(results) else 1)


if __name__ == "__main__":
    main()

"""The reference model: reads the vector set in one folder, and writes its hits into another."""

import sys
from itertools import islice
from pathlib import Path

from layouts import Hit, Sample  # type: ignore[import-not-found]


def read(path: Path) -> list[int]:
    return [int(line, 16) for line in path.read_text().split()]


def suppress(samples: list[Sample], threshold: int) -> list[Hit]:
    energies = ((sample.channel, sample.adc - sample.pedestal) for sample in samples)
    return [Hit(channel, energy) for channel, energy in energies if energy >= threshold]


def main(inputs: Path, outputs: Path) -> None:
    (threshold,) = read(inputs / "threshold.hex")
    samples = map(Sample.unpack, read(inputs / "samples.hex"))
    lengths = read(inputs / "samples.len")
    events = [suppress(list(islice(samples, n)), threshold) for n in lengths]
    words = (hit.pack() for hits in events for hit in hits)
    (outputs / "hits.hex").write_text("".join(f"{word:08x}\n" for word in words))
    (outputs / "hits.len").write_text("".join(f"{len(hits):08x}\n" for hits in events))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))

"""Prints the microseconds that the model takes from Python: for two words, and for a file's event.

Usage: bench_python.py DUMP, under a Python that has the package.
"""

import statistics
import sys
import timeit
from collections.abc import Mapping
from typing import Any

import lockstep

CALLS = 200
ROUNDS = 51


def microseconds(pixel: lockstep.Pipeline, event: Mapping[str, Any]) -> float:
    names = {"pixel": pixel, "event": event}
    rounds = timeit.repeat(
        "outputs = pixel.model(event)", repeat=ROUNDS, number=CALLS, globals=names
    )
    return statistics.median(rounds) / CALLS * 1e6


def main(dump: str) -> None:
    pixel = lockstep.open("pixel", conditions=dump)
    event = next(pixel.events(dump))
    two_words = {"words": event["words"][:2], "feds": event["feds"][:1]}
    print(microseconds(pixel, two_words), microseconds(pixel, event))


if __name__ == "__main__":
    main(sys.argv[1])

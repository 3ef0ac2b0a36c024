"""The files of a vector set, for a program that `--exec` runs with the arguments {in} {out}."""

import sys
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

GIVEN, WANTED = (Path(folder) for folder in sys.argv[1:3])


def numbers(file: str) -> list[int]:
    return [int(line, 16) for line in (GIVEN / file).read_text().split()]


def events(port: str) -> Iterator[list[int]]:
    words = iter(numbers(f"{port}.hex"))
    return (list(islice(words, length)) for length in numbers(f"{port}.len"))


def write(port: str, bits: int, outputs: Iterable[list[int]]) -> None:
    with (WANTED / f"{port}.hex").open("w") as words, (WANTED / f"{port}.len").open("w") as lengths:
        for event in outputs:
            words.writelines(f"{word:0{bits // 4}x}\n" for word in event)
            lengths.write(f"{len(event):08x}\n")

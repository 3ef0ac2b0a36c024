"""Vector files, in any format that the command reads or writes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from _lockstep import native
from _lockstep.native import Error

from ._options import Option, Path, as_text, warn
from ._words import Array, Words, integers, is_one_word, to_packed

_PARTS_OF_WORDS = np.ma.getdata, np.ma.getmaskarray


@dataclass(frozen=True, eq=False)
class Link:
    """The valid words of one link."""

    #: All its words. One with unknown bits is masked.
    words: Array
    #: For each word, a 1 in each bit that is X, Z or U.
    unknown: Array
    #: The same words, event by event. A file that marks no events has one.
    events: list[Array]


class VectorFile:
    """A file that has been read. `diff` and `write` take it whole, with its links and flags."""

    def __init__(self, file: native.File) -> None:
        self._file = file
        #: The format that it was read in.
        self.format = file.format
        #: The bits in a word. Where nothing states that, those of the longest word.
        self.width = file.width
        #: What was assumed in reading it.
        self.notes = file.notes
        #: Its links by number, from left to right. A file without links has one, under `None`.
        self.links = {
            number: Link(words, unknown, [words[start:end] for start, end in pairwise([0, *ends])])
            for number, words, unknown, ends in file.links()
        }

    def __repr__(self) -> str:
        count = sum(len(link.words) for link in self.links.values())
        return f"<VectorFile {self.format}: {count} words of {self.width} bits>"

    @property
    def words(self) -> Array:
        """The `Link.words` of its only link."""
        return self._only_link().words

    @property
    def unknown(self) -> Array:
        """The `Link.unknown` of its only link."""
        return self._only_link().unknown

    @property
    def events(self) -> list[Array]:
        """The `Link.events` of its only link."""
        return self._only_link().events

    def _as_read(self) -> native.File:
        """The file itself, which would not show a change to the arrays."""
        for number, read, _, _ in self._file.links():
            held = self.links[number].words
            if not all(np.array_equal(part(read), part(held)) for part in _PARTS_OF_WORDS):
                raise Error("these words have been changed, so pass the file's .words or .events")
        return self._file

    def _only_link(self) -> Link:
        if len(self.links) > 1:
            numbers = ", ".join(map(str, self.links))
            raise Error(f"it has the links {numbers}: read it with link=NUMBER, or use its .links")
        return next(iter(self.links.values()))


def read(path: Path, **options: Option) -> VectorFile:
    """Reads a vector file or a waveform. The options are the command's reading flags:

    `format`, `width`, `link`, `clock`, `column`, `valid`, `last`, `radix`, `type`, `sideband` and
    `byte_order`. What had to be assumed is a warning.
    """
    file = VectorFile(native.File.read(path, as_text(options)))
    warn(file.notes)
    return file


def write(
    path: Path,
    words: VectorFile | Words,
    *,
    width: int | None = None,
    format: str | None = None,
    byte_order: str | None = None,
    sideband: str | int | None = None,
) -> None:
    """Writes words, a list of events, or a file that has been read.

    The file's name gives the format, unless `format` does. `width` is by default that of the
    array's type. A masked word is written as unknown. What the format cannot hold is a warning.
    """
    if isinstance(words, VectorFile) and width not in (None, words.width):
        raise Error(f"these words have {words.width} bits: read them with width={width}")
    file = to_file(words, width, "words")
    lost = file.save(path, format, as_text({"byte_order": byte_order, "sideband": sideband}))
    warn([f"{path} cannot hold {'; '.join(lost)}"] if lost else [])


def to_file(words: VectorFile | Words, width: int | None, name: str) -> native.File:
    if isinstance(words, VectorFile):
        return words._as_read()
    events, is_split = as_events(words)
    if width is None:
        width = max((natural_width(event, name) for event in events), default=1)
    places = [f"{name}[{index}]" for index in range(len(events))] if is_split else [name]
    packed = [to_packed(event, width, place) for event, place in zip(events, places, strict=True)]
    data = np.concatenate([np.empty(0, np.uint8), *(data for _, data, _ in packed)])
    unknown = None
    if any(masks for _, _, masks in packed):
        unknown = b"".join(masks or bytes(len(data)) for _, data, masks in packed)
    ends = list(accumulate(map(len, events))) if is_split else None
    return native.File.of_words(f"<{name}>", (width, data, unknown), ends)


def as_events(words: Any) -> tuple[Sequence[Any], bool]:
    """The words of each event, and whether they came event by event."""
    if isinstance(words, np.ndarray):
        return (list(words), True) if words.ndim == 2 else ([words], False)
    words = rereadable(words)
    is_split = isinstance(words, list | tuple) and bool(words) and not any(map(is_one_word, words))
    return ([*map(rereadable, words)], True) if is_split else ([words], False)


def rereadable(words: Any) -> Any:
    """Words are read for their width and again to be packed, so an iterator is kept as a list."""
    return list(words) if isinstance(words, Iterator) else words


def natural_width(words: Any, place: str) -> int:
    """The bits of an array's type; for Python's integers, those of the longest in whole bytes."""
    values, unknown = integers(words, place)
    if isinstance(words, np.ndarray) and words.dtype.kind in "bui":
        return 1 if words.dtype.kind == "b" else 8 * words.itemsize
    bits = values if unknown is None else values | np.maximum(unknown, 0)
    return (int(bits.max(initial=1)).bit_length() + 7) // 8 * 8

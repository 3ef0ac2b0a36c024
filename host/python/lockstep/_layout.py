"""Whole arrays of words, taken apart and put together by field."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from _lockstep import native
from _lockstep.native import Error

from ._options import Path
from ._words import (
    Array,
    WordError,
    Words,
    integers,
    is_one_word,
    require_range,
    to_array,
    to_packed,
)


@dataclass(frozen=True)
class Field:
    """A run of bits in a word."""

    name: str
    #: Its lowest bit. Bit 0 is the word's least significant.
    lsb: int
    width: int
    #: "unsigned", "signed" or "float".
    encoding: str
    #: The real value is the raw integer divided by this.
    scale: float


class Layout:
    """A word's width and fields. `lockstep.layout` finds one, and each port has one."""

    def __init__(self, port: native.Layout) -> None:
        self._port = port
        self.name = port.name
        #: The bits in a word.
        self.width = port.width
        #: The fields by name. A port whose words have several layouts has none.
        self.fields = {field[0]: Field(*field) for field in port.fields}

    def __repr__(self) -> str:
        return f"<Layout {self.name}: {', '.join([f'{self.width} bits', *self.fields])}>"

    def unpack(self, words: Words) -> dict[str, Array]:
        """Gives an array for each field: its raw integers, or its floats.

        Integers are `int64`, so that arithmetic on them does not wrap; an unsigned field of 64 bits
        is `uint64`. Every field of a word with unknown bits is masked.
        """
        packed = to_packed(words, self.width, self.name)
        columns = zip(self._port.unpack(packed), self.fields.values(), strict=True)
        fields = {field.name: _values(field, raw) for raw, field in columns}
        if packed[2] is None:
            return fields
        hidden = to_array(self.width, packed[2]) != 0
        return {name: np.ma.masked_array(values, hidden.copy()) for name, values in fields.items()}

    def pack(self, fields: Mapping[str, Words | float] = {}, /, **more: Words | float) -> Array:
        """The reverse of `unpack`, from a dictionary or from keywords.

        A single value goes into every word, and a field left out is 0. A word is masked if any of
        its fields is. A float is rounded to its field's precision.
        """
        given = {**fields, **more}
        for name in given:
            if name not in self.fields:
                raise Error(f"{self.name} has no field {name!r}; it has {', '.join(self.fields)}")
        columns = {name: _bits(self.fields[name], values) for name, values in given.items()}
        lengths = {name: len(columns[name][0]) for name in given if not is_one_word(given[name])}
        if len(set(lengths.values())) > 1:
            raise WordError(f"the fields differ in length: {lengths}")
        count = next(iter(lengths.values()), 1)

        packed = {
            name: to_packed(np.broadcast_to(bits, count), 64, name)
            for name, (bits, _) in columns.items()
        }
        words = self._port.pack(count, [packed.get(name) for name in self.fields])
        hidden = np.zeros(count, bool)
        for _, is_unknown in columns.values():
            hidden |= is_unknown
        return np.ma.masked_array(words, hidden) if hidden.any() else words


def layout(name: Path) -> Layout:
    """Finds a built-in layout, `PIPELINE:PORT`, a layout file or `FILE:NAME`."""
    return Layout(native.Layout.find(str(name)))


def _values(field: Field, raw: Array) -> Array:
    if field.encoding == "float":
        return raw.astype(f"u{field.width // 8}").view(f"f{field.width // 8}")
    return raw if (field.encoding, field.width) == ("unsigned", 64) else raw.view(np.int64)


def _bits(field: Field, values: Any) -> tuple[Array, Array | bool]:
    """Each value's bits, sign-extended to 64, and whether it is unknown."""
    if field.encoding == "float":
        return _float_bits(field, np.ma.atleast_1d(values))
    raw, unknown = integers(values, field.name)
    least = -(1 << field.width - 1) if field.encoding == "signed" else 0
    require_range(raw, least, least + (1 << field.width) - 1, field.name)
    bits = raw.astype(np.int64 if least else np.uint64).view(np.uint64)
    return bits, unknown is not None and unknown != 0


def _float_bits(field: Field, values: Any) -> tuple[Array, Array]:
    if values.ndim > 1 or values.dtype.kind not in "buif":
        raise WordError(f"{field.name} must be one row of real numbers")
    reals, size = values.filled(0), field.width // 8
    with np.errstate(over="ignore", invalid="ignore"):
        floats = reals.astype(f"f{size}")
    for index in np.flatnonzero(np.isinf(floats) & np.isfinite(reals)):
        place = f"{field.name}[{index}] is {reals[index]}"
        raise WordError(f"{place}, which does not fit a float of {field.width} bits")
    return floats.view(f"u{size}").astype(np.uint64), np.ma.getmaskarray(values)

"""Between Python's values and packed words. No value is ever cut, wrapped or rounded to fit."""

import operator
from collections.abc import Iterable, Mapping, Set
from typing import Any, SupportsIndex, TypeAlias

import numpy as np
import numpy.typing as npt

from _lockstep.native import Error, unpacked

Array: TypeAlias = npt.NDArray[Any]
#: An array or a sequence of integers or cocotb values, or one of those as a single word.
Words: TypeAlias = Array | Iterable[Any] | SupportsIndex
#: The words' width, their bytes, and the masks of their unknown bits if they have any.
Packed: TypeAlias = tuple[int, npt.NDArray[np.uint8], bytes | None]

_BYTE = np.dtype(np.uint8)
# The nine levels of VHDL's std_logic, of which the weak L and H count as known.
_LEVELS = "01LHUXZW-"
_VALUE_OF_LEVEL = str.maketrans(_LEVELS, "010100000")
_LEVEL_IS_UNKNOWN = str.maketrans(_LEVELS, "000011111")


class WordError(Error, ValueError):
    """A value is no integer, or does not fit its port or field."""

    __module__ = "lockstep"


def dtype_of(width: int) -> np.dtype[Any]:
    """The smallest unsigned type for this many bits; above 64, Python's integers."""
    return np.min_scalar_type((1 << width) - 1)


def bytes_per_word(width: int) -> int:
    return dtype_of(width).itemsize if width <= 64 else (width + 31) // 32 * 4


def to_array(width: int, packed: bytes) -> Array:
    return unpacked((width, packed, None))


def to_packed(words: Words, width: int, place: str) -> Packed:
    """Packs words of `width` bits. `place` names them in an error."""
    values, unknown = integers(words, place)
    greatest = (1 << width) - 1
    require_range(values, 0, greatest, place)
    if unknown is None:
        return width, _to_bytes(values, width), None
    unknown[unknown == -1] = greatest
    require_range(unknown, 0, greatest, f"the unknown bits of {place}")
    return width, _to_bytes(values & ~unknown, width), _to_bytes(unknown, width).tobytes()


def integers(words: Any, place: str) -> tuple[Array, Array | None]:
    """The words' exact values, and the masks of unknown bits if there are any, with -1 for all."""
    if isinstance(words, np.ma.MaskedArray):
        hidden = np.ma.getmaskarray(words).reshape(-1)
        values, unknown = integers(words.filled(0), place)
        if not hidden.any():
            return values, unknown
        masks = np.where(hidden, -1, 0 if unknown is None else unknown)
        return values.astype(object), masks.astype(object)
    if isinstance(words, np.ndarray | np.generic):
        if words.ndim > 1:
            raise WordError(f"{place} must be one row of words, and has the shape {words.shape}")
        words = words.reshape(-1)
        if words.dtype.kind in "bui":
            return words, None
    elif isinstance(words, str | bytes | Mapping | Set) or words is None:
        raise WordError(f"{place} must be a sequence of integers, not {type(words).__name__}")
    elif is_one_word(words):
        words = [words]
    levels = [_value_and_unknown(word, place, index) for index, word in enumerate(words)]
    table = np.array(levels, object).reshape(-1, 2)
    return table[:, 0], table[:, 1] if table[:, 1].any() else None


def is_one_word(value: object) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim == 0
    return _is_logic(value) or not isinstance(value, Iterable)


def require_range(values: Array, least: int, greatest: int, place: str) -> None:
    if values.size and not least <= int(values.min()) <= int(values.max()) <= greatest:
        index = next(at for at, value in enumerate(values) if not least <= int(value) <= greatest)
        value, bits = int(values[index]), (greatest - least).bit_length()
        advice = "; a layout packs signed values" if value < 0 == least else ""
        shown = f"{value}" if value.bit_length() <= 64 else f"{value:#x}"
        raise WordError(
            f"{place}[{index}] is {shown}, which does not fit {bits} "
            f"{'signed' if least else 'unsigned'} bits{advice}"
        )


def _is_logic(value: object) -> bool:
    """Whether it is one of cocotb's values, which print as their bits."""
    return hasattr(type(value), "is_resolvable")


def _value_and_unknown(word: Any, place: str, index: int) -> tuple[int, int]:
    if word is np.ma.masked:
        return 0, -1
    if _is_logic(word):
        # Not by int(), which cocotb can be told to let X pass as 0.
        bits = str(word).upper()
        return int(bits.translate(_VALUE_OF_LEVEL), 2), int(bits.translate(_LEVEL_IS_UNKNOWN), 2)
    try:
        return int(word) if isinstance(word, np.bool_) else int(operator.index(word)), 0
    except TypeError:
        advice = "; a layout packs floats" if isinstance(word, float | np.floating) else ""
        raise WordError(f"{place}[{index}] is {word!r}, which is no integer{advice}") from None


def _to_bytes(values: Array, width: int) -> npt.NDArray[np.uint8]:
    if width <= 64:
        return np.ascontiguousarray(values, dtype_of(width)).view(_BYTE)
    size = bytes_per_word(width)
    return np.frombuffer(b"".join(int(word).to_bytes(size, "little") for word in values), _BYTE)

"""Comparisons of files and arrays."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from _lockstep import native
from _lockstep.native import Error

from ._event import Ports, pack_ports
from ._files import VectorFile, natural_width, read, rereadable, to_file
from ._layout import Layout
from ._options import Names, Option, Path, as_names, as_settings, as_text, warn
from ._pipeline import Pipeline
from ._report import Report
from ._words import WordError, Words, require_range

Side: TypeAlias = Path | VectorFile | Words | Ports | Sequence[Ports]


def diff(
    expected: Side,
    actual: Side,
    *,
    layout: Layout | Path | None = None,
    pipeline: Pipeline | Path | None = None,
    ports: Names = (),
    width: int | None = None,
    tolerance: float | None = None,
    known: Path | None = None,
    latency: int | None = None,
    any_order: bool = False,
    by_index: bool = False,
    allow_truncation: bool = False,
    ignore_trailing_zeros: bool = False,
    ignore_boundaries: bool = False,
    ignore_flags: bool = False,
    ignore_addresses: bool = False,
    ignore_padding: bool = False,
    allow_skew: bool = False,
    links_by_position: bool = False,
    **reading: Option,
) -> Report:
    """Compares two sides, as `lockstep diff` does with the flags of these names.

    A side is a path, a `VectorFile`, an array of words, or a list of arrays, one for each event.
    Or both are vector sets, or both are events by port: a dictionary of arrays, or a list of those.
    `pipeline` then gives the ports their layouts and rules. `reading` is as for `read`.

    With no layout or width, two arrays of floats or of signed integers are compared as numbers.
    """
    if isinstance(layout, str | os.PathLike):
        layout = Layout(native.Layout.find(os.fspath(layout)))
    if isinstance(pipeline, str | os.PathLike):
        pipeline = Pipeline(pipeline)
    rules = {
        "ports": as_names(ports),
        "pipeline": pipeline and pipeline._source,
        "settings": as_settings(pipeline.settings) if pipeline else [],
        "tolerance": tolerance,
        "known": known,
        "latency": latency,
        "any_order": any_order,
        "by_index": by_index,
        "allow_truncation": allow_truncation,
        "ignore_trailing_zeros": ignore_trailing_zeros,
        "ignore_boundaries": ignore_boundaries,
        "ignore_flags": ignore_flags,
        "ignore_addresses": ignore_addresses,
        "ignore_padding": ignore_padding,
        "allow_skew": allow_skew,
        "links_by_position": links_by_position,
    }
    sides: list[Any] = [rereadable(expected), rereadable(actual)]
    if width is not None and width < 1:
        raise Error(f"a word has at least 1 bit, not {width}")
    options = as_text({"width": width, **reading})
    if width is None and layout:
        width = layout.width
    if (unused := reading.keys() - {"type"}) and not any(map(_is_path, sides)):
        raise Error(f"{', '.join(unused)}: no such option, unless it is for reading a path")

    if any(map(_is_by_port, sides)):
        sides = _by_port(sides, pipeline, width)
    elif not all(map(_is_path, sides)):
        if width is None and _are_numbers(sides):
            layout, sides = _as_numbers(sides)
        sides = [read(side, width=width, **reading) if _is_path(side) else side for side in sides]
        sides = [to_file(sides[0], width, "expected"), to_file(sides[1], width, "actual")]
    port = layout._port if layout else None
    report = Report(native.diff((sides[0], sides[1]), port, rules, options))
    warn(report.warnings)
    return report


def _is_path(side: object) -> bool:
    return isinstance(side, str | os.PathLike)


def _is_by_port(side: object) -> bool:
    events = side if isinstance(side, list | tuple) and side else [side]
    return all(isinstance(event, Mapping) for event in events)


def _by_port(sides: list[Any], pipeline: Pipeline | None, width: int | None) -> list[Any]:
    if not all(map(_is_by_port, sides)):
        raise Error("one side has its words by port, so the other must too")
    sides = [[side] if isinstance(side, Mapping) else side for side in sides]
    sides = [[{port: rereadable(it[port]) for port in it} for it in side] for side in sides]
    widths = dict(pipeline._widths) if pipeline else {}
    if pipeline is None:
        for event in [*sides[0], *sides[1]]:
            for name, words in event.items():
                widths[name] = width or max(widths.get(name, 1), natural_width(words, name))
    return [[pack_ports(event, widths, "ports") for event in side] for side in sides]


def _are_numbers(sides: list[Any]) -> bool:
    """Whether both are arrays, and one has values that no word has."""
    return all(
        isinstance(side, np.ndarray) and side.dtype.kind in "buif" for side in sides
    ) and any(side.dtype.kind == "f" or (side < 0).any() for side in sides)


def _as_numbers(sides: list[Any]) -> tuple[Layout, list[Any]]:
    """Both sides' bits in a type that holds each exactly, with its layout."""
    is_float = [side.dtype.kind == "f" for side in sides]
    if any(is_float):
        if not all(is_float) or max(side.itemsize for side in sides) > 8:
            kinds = " and ".join(str(side.dtype) for side in sides)
            raise WordError(f"arrays of {kinds} cannot be compared exactly")
        common = np.result_type(np.float32, *(side.dtype for side in sides))
    else:
        for side, name in zip(sides, ["expected", "actual"], strict=True):
            require_range(np.ma.compressed(side), -(1 << 63), (1 << 63) - 1, name)
        common = np.dtype(np.int64)
    layout = Layout(native.Layout.of_numbers(8 * common.itemsize, all(is_float)))
    return layout, [side.astype(common).view(f"u{common.itemsize}") for side in sides]

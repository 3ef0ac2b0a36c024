"""A Python function as the target of a check."""

import traceback
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from _lockstep import native

from ._event import Event, Ports, pack_ports, to_constants
from ._words import Array, Packed

Function: TypeAlias = Callable[[Event], Ports]


def run_function(
    check: native.Check, function: Function, widths: Mapping[str, int]
) -> native.Report:
    """An exception in the function is a finding. Outputs that do not fit their ports are too."""
    constants: dict[str, Array] = {}

    def call(inputs: Any, changed: Any) -> list[tuple[str, Packed]] | str:
        nonlocal constants
        if changed is not None:
            constants = to_constants(changed)
        try:
            return pack_ports(function(Event(inputs, constants)), widths, "outputs")
        except Exception as error:
            return describe(error)

    return check.run_function(getattr(function, "__name__", type(function).__name__), call)


def describe(error: BaseException) -> str:
    """The exception, and the innermost line of the user's that it passed."""
    text = "".join(traceback.format_exception_only(error)).strip()
    places = [
        f", at {frame.f_code.co_filename}:{line}"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if str(frame.f_globals.get("__package__")).split(".")[0] not in ("lockstep", "numpy")
    ]
    return text + "".join(places[-1:])

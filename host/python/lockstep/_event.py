"""An event's words, by port."""

from collections.abc import Iterable, Mapping
from typing import TypeAlias

from _lockstep.native import Error

from ._words import Array, Packed, Words, to_packed

Ports: TypeAlias = Mapping[str, Words]


class Event(dict[str, Array]):
    """An event's inputs, by port. A constant's name works as a key too, but is not listed."""

    def __init__(self, inputs: Iterable[tuple[str, Array]], constants: Mapping[str, Array]) -> None:
        super().__init__(inputs)
        #: The conditions and settings that go with the event, as read-only arrays.
        self.constants = constants

    def __missing__(self, name: str) -> Array:
        return self.constants[name]


def to_constants(constants: Iterable[tuple[str, Array]]) -> dict[str, Array]:
    """Arrays that many events share, and so must not change."""
    arrays = dict(constants)
    for array in arrays.values():
        array.flags.writeable = False
    return arrays


def pack_ports(event: Ports, widths: Mapping[str, int], role: str) -> list[tuple[str, Packed]]:
    """Packs some of the ports in `widths`, which `role` names in an error."""
    require_ports(event, widths, role)
    return [(name, to_packed(words, widths[name], name)) for name, words in event.items()]


def require_ports(event: Ports, names: Iterable[str], role: str) -> None:
    """Refuses anything but a dictionary whose keys are among `names`."""
    listed = ", ".join(names)
    if not isinstance(event, Mapping):
        raise Error(f"the {role} must be a dictionary of {listed}, not {type(event).__name__}")
    for name in event:
        if name not in names:
            raise Error(f"{name!r} is not among the {role}: {listed}")

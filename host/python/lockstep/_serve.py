"""Calls a pipeline file's Python function for Lockstep, until its socket closes.

host/sim/src/python.rs is the other end, and describes the messages.
"""

import importlib.util
import json
import socket
import struct
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping
from io import BufferedRWPair
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from _lockstep.native import Error

from ._event import Event, require_ports, to_constants
from ._function import describe
from ._words import Array, to_array, to_packed

SOCKET = 3
LENGTH = struct.Struct("<Q")


def receive(link: BufferedRWPair) -> Iterator[list[bytes]]:
    while prefix := link.read(LENGTH.size):
        rest, parts = memoryview(link.read(*LENGTH.unpack(prefix))), []
        while rest:
            end = LENGTH.size + LENGTH.unpack_from(rest)[0]
            parts.append(bytes(rest[LENGTH.size : end]))
            rest = rest[end:]
        yield parts


def send(link: BufferedRWPair, *parts: bytes) -> None:
    sys.stdout.flush()
    message = b"".join(LENGTH.pack(len(part)) + part for part in parts)
    link.write(LENGTH.pack(len(message)) + message)
    link.flush()


def load(reference: str) -> Callable[[Event], Any]:
    """Finds `FILE.py:NAME`. As a script does, the file can import those beside it."""
    file, name = reference.rsplit(":", 1)
    path = Path(file).absolute()
    spec = importlib.util.spec_from_file_location(path.stem, path)
    if not path.is_file() or spec is None or spec.loader is None:
        raise Error(f"there is no Python file {path}")
    sys.path.insert(0, str(path.parent))
    module = importlib.util.module_from_spec(spec)
    sys.modules.setdefault(path.stem, module)
    spec.loader.exec_module(module)
    function: Callable[[Event], Any] | None = getattr(module, name, None)
    if not callable(function):
        raise Error(f"{file} has no function {name}")
    return function


def events(request: list[bytes], widths: dict[str, int]) -> Iterator[dict[str, Array]]:
    columns = []
    for width, lengths, words in zip(widths.values(), request[::2], request[1::2], strict=True):
        array, ends = to_array(width, words), np.cumsum(to_array(64, lengths)).tolist()
        columns.append([array[start:end] for start, end in pairwise([0, *ends])])
    return (dict(zip(widths, event, strict=True)) for event in zip(*columns, strict=True))


def words_of(outputs: object, widths: dict[str, int]) -> Iterator[bytes]:
    """The words of the ports that are asked for. A run may ask for only some."""
    for name, width in widths.items():
        if not isinstance(outputs, Mapping) or name not in outputs:
            raise Error(f"it must return a dictionary that has {name}, if only as an empty list")
        _, words, unknown = to_packed(outputs[name], width, name)
        if unknown is not None:
            raise Error(f"it gave unknown words in {name}")
        yield words.tobytes()


def serve(link: BufferedRWPair) -> None:
    messages = receive(link)
    description, *constant_words = next(messages)
    asked = json.loads(description)
    inputs, outputs, constant_widths = (
        {port["name"]: port["width"] for port in asked[key]}
        for key in ("inputs", "outputs", "constants")
    )
    arrays = map(to_array, constant_widths.values(), constant_words)
    constants = to_constants(zip(constant_widths, arrays, strict=True))
    try:
        function = load(asked["function"])
    except Exception as error:
        return send(link, (str(error) if isinstance(error, Error) else describe(error)).encode())
    send(link, b"")

    def answer(event: Event) -> list[bytes]:
        result = function(event)
        if asked["repair"]:
            if result is None or isinstance(result, bool | np.bool_):
                if not result:
                    return [b"rejected"]
                result = {}
            require_ports(result, inputs, "inputs")
            result = {**event, **result}
        return [b"", *words_of(result, outputs)]

    for request in messages:
        for event in events(request, inputs):
            try:
                parts = answer(Event(event.items(), constants))
            except (Exception, SystemExit):
                parts = [traceback.format_exc().encode(errors="replace")]
            send(link, *parts)


if __name__ == "__main__":
    with socket.socket(fileno=SOCKET) as connection:
        connection.setblocking(True)
        serve(connection.makefile("rwb"))

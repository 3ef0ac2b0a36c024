"""Keyword arguments, as the text of the command's flags."""

import os
import warnings
from collections.abc import Iterable, Mapping
from typing import SupportsIndex, TypeAlias

Path: TypeAlias = str | os.PathLike[str]
Names: TypeAlias = str | Iterable[str]
Option: TypeAlias = Path | float | SupportsIndex | Iterable[str | int] | None


def as_text(options: Mapping[str, Option]) -> list[tuple[str, str]]:
    return [(name, _text(value)) for name, value in options.items() if value is not None]


def as_settings(settings: Mapping[str, Option]) -> list[str]:
    return [f"{key}={value}" for key, value in as_text(settings)]


def as_names(names: Names) -> list[str]:
    return names.split(",") if isinstance(names, str) else list(names)


def warn(messages: Iterable[str]) -> None:
    """Warns at the line that called the caller."""
    for message in messages:
        warnings.warn(message, stacklevel=3)


def _text(value: Option) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str | os.PathLike):
        return os.fspath(value)
    return ",".join(map(str, value)) if isinstance(value, Iterable) else str(value)

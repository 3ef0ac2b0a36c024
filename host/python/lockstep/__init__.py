"""Checks FPGA firmware against a bit-exact model, and names the first field that differs.

>>> import lockstep
>>> pixel = lockstep.open("pixel", words=64)
>>> outputs = pixel.model(next(pixel.events(1)))
>>> digis = lockstep.layout("pixel_digi").unpack(outputs["digi"])
>>> lockstep.diff(digis["adc"], outputs["adc"]).verdict
'match'

A port's words are a NumPy array of unsigned integers, or of Python integers if they have more than
64 bits. A word with unknown bits is masked. A value that does not fit raises `WordError`.
"""

from _lockstep.native import VERSION as __version__
from _lockstep.native import Error

from ._diff import diff
from ._event import Event
from ._files import Link, VectorFile, read, write
from ._layout import Field, Layout, layout
from ._pipeline import Pipeline, open
from ._report import Mismatch, Report
from ._scoreboard import Scoreboard
from ._words import WordError

__all__ = [
    "Error",
    "Event",
    "Field",
    "Layout",
    "Link",
    "Mismatch",
    "Pipeline",
    "Report",
    "Scoreboard",
    "VectorFile",
    "WordError",
    "__version__",
    "diff",
    "layout",
    "open",
    "read",
    "write",
]

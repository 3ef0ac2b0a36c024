"""What a comparison came to."""

import html
import json
from typing import Any, Literal

from _lockstep import native

from ._options import Path
from ._words import Array


class Report:
    """The result of a check or a diff. It is true only if its verdict is "match".

    It prints as the command's report does, and a notebook shows it as the HTML report.
    """

    def __init__(self, report: native.Report) -> None:
        self._report = report
        #: Everything that the JSON report holds.
        self.json: dict[str, Any] = json.loads(report.json())
        #: Only a scoreboard's can be "incomplete" or "error". Elsewhere those are exceptions.
        self.verdict: Literal["match", "mismatch", "incomplete", "error"] = self.json["verdict"]
        #: The earliest findings, with the JSON report's keys; after shrinking, the shrunk ones.
        self.findings: list[dict[str, Any]] = self.json["findings"]
        #: What may not be as you meant it.
        self.warnings: list[str] = self.json.get("warnings", [])
        #: The inputs of the first shrunk failure: the last event fails, and needs those before it.
        self.shrunk: list[dict[str, Array]] = [dict(event) for event in report.shrunk()]

    def __bool__(self) -> bool:
        return self.verdict == "match"

    def __repr__(self) -> str:
        lines = [self._report.text().rstrip(), *(f"warning: {line}" for line in self.warnings)]
        if error := self.json.get("error"):
            lines.append(f"error: {error}")
        return "\n".join(filter(None, lines))

    def _repr_html_(self) -> str:
        # A frame keeps the page's style and script away from the notebook's.
        page, style = html.escape(self._report.html()), "width:100%;height:32em;border:0"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'

    def assert_match(self) -> None:
        """Raises `Mismatch`, with this report as its message, unless the verdict is "match"."""
        __tracebackhide__ = True
        if not self:
            raise Mismatch(self)

    def write(self, path: Path) -> None:
        """Writes it to a file whose name ends in `.json`, `.xml` for JUnit, or `.html`."""
        self._report.write(path)


class Mismatch(AssertionError):
    """Fails a test, with Lockstep's findings as its message."""

    __module__ = "lockstep"

    def __init__(self, report: Report) -> None:
        super().__init__(str(report))
        self.report = report

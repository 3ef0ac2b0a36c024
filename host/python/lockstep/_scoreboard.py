"""A check whose target is a test bench."""

from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from types import TracebackType
from typing import Self

from _lockstep import native
from _lockstep.native import Error

from ._event import Event, Ports, pack_ports, require_ports, to_constants
from ._report import Report
from ._words import Words, bytes_per_word, to_packed


class Scoreboard:
    """Hands out events, takes a design's outputs, and fails the test unless they all match.

        with pixel.scoreboard(300, ports="digis,errors") as board:
            for event in board:
                board.answer(await run_event(dut, event))

    Leaving the `with` block raises `Mismatch` if a word differs, is missing or is left over, if
    events were not taken, or if no word was compared. Several events may be out at once.
    """

    def __init__(self, stepper: native.Stepper, widths: Mapping[str, int]) -> None:
        self._stepper, self._widths = stepper, widths
        self._is_open = False
        self._has_answers = False
        self._is_in_step = True
        #: For each port, the words from `observe` that belong to no event yet.
        self._observed: dict[str, deque[tuple[bytes, bytes | None]]] = {}
        #: Outputs that were refused fail the test, even if the test bench caught the exception.
        self._refusal: Exception | None = None
        #: The outputs that are compared.
        self.ports = stepper.ports()
        #: The conditions and settings that the design must be given.
        self.constants = to_constants(stepper.constants())
        #: The result, once the `with` block has been left.
        self.report: Report | None = None

    def __enter__(self) -> Self:
        if self._is_open or self.report is not None:
            raise Error("a scoreboard serves one `with` block")
        self._is_open = True
        return self

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Event:
        """The next event's inputs."""
        self._require_open()
        inputs = self._stepper.next_inputs() if self._is_in_step else None
        if inputs is None:
            raise StopIteration
        return Event(inputs, self.constants)

    def answer(self, outputs: Ports) -> bool:
        """Takes all the outputs of the oldest event that has none yet, and tells if they match.

        The words may be cocotb's values, whose X and Z bits become findings.
        """
        with self._taking_outputs():
            if self._observed:
                raise Error("give a scoreboard its outputs by answer() or observe(), not both")
            self._has_answers = True
            return self._stepper.answer(pack_ports(outputs, self._widths, "outputs"))

    def observe(self, port: str, words: Words) -> None:
        """Takes a port's next word or words, for a design that does not mark its events' ends.

        Each event gets as many words as the model gives it, and the last event all that are left.
        The first event that differs ends the check, as a lost word would spoil all later ones.
        """
        with self._taking_outputs():
            if self._has_answers:
                raise Error("give a scoreboard its outputs by answer() or observe(), not both")
            require_ports({port: words}, self.ports, "outputs that are compared")
            width, packed, masks = to_packed(words, self._widths[port], port)
            data, size = packed.tobytes(), bytes_per_word(width)
            self._observed.setdefault(port, deque()).extend(
                (data[at : at + size], masks and masks[at : at + size])
                for at in range(0, len(data), size)
            )
            while self._is_in_step and self._stepper.unanswered() > 1 and self._has_all_words_due():
                self._answer_from_observed()

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        __tracebackhide__ = True
        self._is_open = False
        if isinstance(error, KeyboardInterrupt):
            return
        while self._is_in_step and self._observed and self._stepper.unanswered():
            self._answer_from_observed()
        self.report = Report(self._stepper.finish(at_finding=not self._is_in_step))
        if isinstance(error, Exception):
            error.add_note(f"The scoreboard until then:\n{self.report}")
            return
        # A cancelled task, or a test that ends itself early, must not pass unchecked.
        if self._refusal is not None:
            raise Error(f"the scoreboard refused outputs: {self._refusal}") from self._refusal
        self.report.assert_match()

    def _require_open(self) -> None:
        if not self._is_open:
            raise Error("use a scoreboard inside its `with` block, whose end gives the verdict")

    @contextmanager
    def _taking_outputs(self) -> Iterator[None]:
        self._require_open()
        try:
            yield
        except Exception as refusal:
            self._refusal = self._refusal or refusal
            raise

    def _has_all_words_due(self) -> bool:
        held = self._observed
        return all(len(held.get(port, ())) >= self._stepper.words_due(port) for port in self.ports)

    def _answer_from_observed(self) -> None:
        is_last = self._stepper.unanswered() == 1
        outputs = []
        for port, held in self._observed.items():
            count = len(held) if is_last else min(len(held), self._stepper.words_due(port))
            words = [held.popleft() for _ in range(count)]
            data = b"".join(word for word, _ in words)
            masks = b"".join(mask or bytes(len(word)) for word, mask in words)
            outputs.append((port, (self._widths[port], data, masks)))
        self._is_in_step = self._stepper.answer(outputs)

"""A scoreboard passes only if every word was compared and right."""

import os
import subprocess
import sys
from asyncio import CancelledError
from contextlib import suppress
from pathlib import Path

import pytest
from cocotb.types import LogicArray

import lockstep

EXAMPLE = Path(__file__).parents[3] / "examples/pixel-cocotb"


@pytest.fixture
def board(pixel):
    return pixel.scoreboard(3, ports="digis")


@pytest.fixture
def digis(pixel):
    return lambda event: pixel.model(event, "digis")["digis"].tolist()


def fails(message):
    return pytest.raises(lockstep.Mismatch, match=message)


def test_events_may_be_answered_late(board, digis):
    with board:
        assert all(board.answer({"digis": digis(event)}) for event in list(board))
    assert board.report.verdict == "match" and board.report.json["events"] == 3


def test_a_stream_may_come_word_by_word_or_at_once(pixel, board, digis):
    with board:
        for event in board:
            for word in digis(event):
                board.observe("digis", LogicArray.from_unsigned(word, 48))
    with pixel.scoreboard(3, ports="digis") as late:
        late.observe("digis", [word for event in list(late) for word in digis(event)])
    assert board.report.json["words_compared"] == late.report.json["words_compared"] > 0


@pytest.mark.parametrize(
    ("spoil", "kind"),
    [
        (lambda words: [*words, words[-1]], "extra"),
        (lambda words: words[:-1], "missing"),
        (lambda words: [], "missing"),
        (lambda words: [*words[:-1], words[-1] ^ 1], "value"),
        (lambda words: [*words[:-1], LogicArray(f"{words[-1]:048b}".replace("0", "Z"))], "unknown"),
    ],
)
def test_a_wrong_stream_fails(board, digis, spoil, kind):
    with fails("MISMATCH") as raised, board:
        board.observe("digis", spoil([word for event in board for word in digis(event)]))
    assert raised.value.report.findings[0]["kind"] == kind


def test_a_lost_word_is_not_blamed_on_later_events(pixel, digis):
    with fails("^MISMATCH") as raised, pixel.scoreboard(50, ports="digis") as board:
        for index, event in enumerate(board):
            board.observe("digis", digis(event)[index == 2 :])
    findings = raised.value.report.findings
    assert (findings[0]["kind"], findings[0]["index"]) == ("missing", 0)
    assert {finding["event"] for finding in findings} == {2}


def test_an_unanswered_event_fails(board, digis):
    with fails("missing"), board:
        for event in list(board)[:2]:
            board.answer({"digis": digis(event)})


def test_a_port_that_nobody_watches_fails(pixel, digis):
    with fails("errors"), pixel.scoreboard(20, fuzz=True, ports="digis,errors") as board:
        for event in board:
            board.observe("digis", digis(event))


def test_events_that_were_not_taken_fail(board, digis):
    with fails("INCOMPLETE"), board:
        board.answer({"digis": digis(next(board))})


def test_no_word_compared_fails(pixel, board):
    with fails("INCOMPLETE"), board:
        pass
    with fails("no words were compared"), pixel.scoreboard({"words": [], "feds": []}) as empty:
        for _ in empty:
            empty.answer({})


@pytest.mark.parametrize(
    "more",
    [
        lambda board: board.answer({"digis": [1]}),
        lambda board: board.answer({"digis": [-1]}),
        lambda board: board.answer({"digs": [1]}),
        lambda board: board.observe("digis", 1),
    ],
)
def test_refused_outputs_fail_even_if_the_exception_is_caught(board, digis, more):
    with pytest.raises(lockstep.Error, match="refused outputs"), board:
        for event in board:
            board.answer({"digis": digis(event)})
        with suppress(lockstep.Error):
            more(board)


def test_a_cancelled_test_is_still_judged(board):
    with fails("missing"), board:
        list(board)
        raise CancelledError


def test_another_exception_gets_the_findings_so_far(board):
    with pytest.raises(TimeoutError, match="(?s)until then.*missing"), board:
        list(board)
        raise TimeoutError


def test_it_works_only_inside_its_block(board):
    with pytest.raises(lockstep.Error, match="`with` block"):
        next(board)


@pytest.mark.parametrize(("bug", "says"), [(0, "MATCH  pixel"), (1, "error 37")])
def test_the_cocotb_example_passes_and_catches_its_bug(folder, script, bug, says):
    variables = [f"BUG={bug}", f"BUILD={folder}", f"LOCKSTEP={script}", f"PYTHON={sys.executable}"]
    # cocotb's runner behaves otherwise under pytest.
    plain = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST")}
    done = subprocess.run(
        ["make", "-C", EXAMPLE, "EVENTS=60", *variables], capture_output=True, text=True, env=plain
    )
    assert (done.returncode, says in done.stdout) == (2 * bug, True), done.stdout + done.stderr
    assert ("MISMATCH" in done.stdout) == bug

"""A pipeline file whose reference or repair is a Python function."""

import pytest

import lockstep

COUNTING = """
import os

def shift(event):
    print("this is no part of the answer")
    return {"shifted": [os.getpid()], "spare": [-1]}
"""
REPAIRING = """
def shift(event):
    return {"shifted": event["samples"]}

def even(event):
    return len(event["samples"]) > 0 and {"samples": event["samples"] & 0xFFE}
"""


def test_it_serves_the_module_and_the_command(pipeline_file, command):
    shifter = lockstep.open(pipeline_file())
    assert shifter.model({"samples": [1, 4095]})["shifted"].tolist() == [1 << 70, 4095 << 70]
    assert shifter.model({"samples": []})["shifted"].tolist() == []

    def shift(event):
        return {"shifted": [int(word) % 2048 << 70 for word in event["samples"]]}

    assert shifter.fuzz(shift, events=500).shrunk[0]["samples"].tolist() == [2048]
    command("model", "own/shifter.toml", "--events", "20", "--out", "set")
    samples, shifted = (lockstep.read(f"set/{port}.hex").words for port in ("samples", "shifted"))
    assert shifted.tolist() == [word << 70 for word in samples.tolist()] != []


def test_one_process_serves_every_event(pipeline_file, command):
    command("model", pipeline_file(COUNTING), "--events=600", "--jobs=1", "--out=set")
    processes = lockstep.read("set/shifted.hex", width=100).words.tolist()
    assert (len(processes), len(set(processes))) == (600, 1)


def test_a_repair_changes_and_rejects_events(pipeline_file):
    path = pipeline_file(REPAIRING, 'repair = { python = "model.py:even" }')
    events = [event["samples"] for event in lockstep.open(path).events(50)]
    assert len(events) == 50 and all(len(words) and not (words & 1).any() for words in events)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("", "model.py has no function shift"),
        ("def shift(", "SyntaxError"),
        ("def shift(event): return 1 // 0", "ZeroDivisionError"),
        ("def shift(event): return {}", "a dictionary that has shifted"),
        ("def shift(event): return {'shifted': [1 << 100]}", "does not fit 100"),
        ("def shift(event): raise SystemExit(3)", "SystemExit: 3"),
    ],
)
def test_a_broken_reference_gives_no_verdict(pipeline_file, model, message):
    shifter = lockstep.open(pipeline_file(model))
    with pytest.raises(lockstep.Error, match=message):
        shifter.model({"samples": [1]})
    with pytest.raises(lockstep.Error, match=message):
        shifter.run(lambda event: {"shifted": []}, 2)

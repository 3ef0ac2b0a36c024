import subprocess
import sys
from pathlib import Path

import pytest

import lockstep

# Its reference moves each sample to the top of a wide word.
SHIFTER = """
format = 1
name = "shifter"
model = {{ python = "model.py:shift" }}
{more}

[layouts.narrow]
width = 12
fields.value = "11:0"

[layouts.wide]
width = 100
fields.low = "63:0"
fields.high = {{ bits = "99:64", signed = true }}

[ports]
samples = {{ layout = "narrow", words = "0..8" }}
shifted = "wide"

[constants]
shift = 70

[stages.shift]
inputs = ["samples"]
outputs = ["shifted"]
"""
MODEL = """
def shift(event):
    return {"shifted": [int(word) << int(event["shift"][0]) for word in event["samples"]]}
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(scope="session")
def pixel():
    return lockstep.open("pixel", words=64)


@pytest.fixture(scope="session")
def script():
    return str(Path(sys.executable).with_name("lockstep"))


@pytest.fixture
def command(script):
    def run(*words, status=0):
        done = subprocess.run([script, *words], capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return done

    return run


@pytest.fixture
def pipeline_file(folder):
    def write(model=MODEL, more=""):
        (folder / "own").mkdir(exist_ok=True)
        (folder / "own/model.py").write_text(model)
        (folder / "own/shifter.toml").write_text(SHIFTER.format(more=more))
        return "own/shifter.toml"

    return write

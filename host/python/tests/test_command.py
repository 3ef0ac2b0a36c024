"""The command that pip installs, and the examples in the manual."""

import doctest
import json
import signal
import subprocess
from pathlib import Path

import pytest

import lockstep

MANUAL = Path(__file__).parents[3] / "docs/python.md"


def test_it_reports_its_own_version_and_command_line(command, folder):
    assert command("--version").stdout == f"lockstep {lockstep.__version__}\n"
    (folder / "a b.hex").write_text("0a\n")
    report = json.loads(command("diff", "a b.hex", "a b.hex", "--json").stdout)
    assert report["command"] == "lockstep diff 'a b.hex' 'a b.hex' --json"


def test_a_campaign_runs_the_script(command, script):
    words = ["--dry-run", "--shards", "2", "--dir", "campaign", "--", "run", "pixel", "--events=9"]
    assert f" {script}" in command("campaign", *words).stdout


@pytest.mark.parametrize("name", ["INT", "TERM"])
def test_a_signal_ends_a_run_in_order(command, name):
    target = f"kill -{name} $PPID; sleep 600 # {{in}} {{out}}"
    done = command("run", "pixel", "--events=1", "--exec", target, "--json", status=2)
    assert json.loads(done.stdout)["verdict"] == "incomplete"
    assert "Traceback" not in done.stderr


def test_ctrl_c_ends_a_command_that_has_no_report(script):
    def as_at_a_terminal():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    subprocess.run(["mkfifo", "words.hex"], check=True)
    words = [script, "show", "words.hex"]
    with subprocess.Popen(words, preexec_fn=as_at_a_terminal) as showing, open("words.hex", "w"):
        showing.send_signal(signal.SIGINT)
        assert showing.wait() == -signal.SIGINT


def test_the_examples_of_the_manual_and_the_docstring():
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    text = MANUAL.read_text().replace("```", "\n") + lockstep.__doc__
    examples = doctest.DocTestParser().get_doctest(text, {}, MANUAL.name, None, 0)
    failed, attempted = doctest.DocTestRunner(optionflags=flags).run(examples)
    assert attempted > 0 and failed == 0

"""The native module and the command. They stand apart so that the command does not load NumPy."""

import os
import signal
import sys

from . import native

# A pipeline file's Python functions run in this interpreter, which is sure to have the package.
if sys.executable:
    os.environ.setdefault("LOCKSTEP_PYTHON", sys.executable)


def main() -> int:
    # Python's handler only sets a flag, which nothing would look at before the command has ended.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return native.command(sys.argv)

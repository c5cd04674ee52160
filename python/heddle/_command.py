"""The `heddle` command."""

import signal
import sys
from importlib.metadata import files
from pathlib import Path

from . import _native


def script() -> Path:
    """The program that pip has made for the command."""
    installed = (it for it in files("heddle-gpu") or [] if it.stem == "heddle" and not it.suffix)
    return Path(next(installed).locate()).resolve()


def main() -> int:
    # Python would only note Ctrl-C, and never get to act on it.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    program = Path(sys.argv[0]).absolute()
    return _native.main(["heddle", *sys.argv[1:]], program, _native.__file__, sys.executable)

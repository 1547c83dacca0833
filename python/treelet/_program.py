"""The `trainer` program, as pip installs it."""

import signal
import sys

from treelet._native import run_program


def main() -> int:
    # Python's own handler would wait until the program has ended.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return run_program(["trainer", *sys.argv[1:]])

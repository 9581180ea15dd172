"""The `gridray` command."""

import os
import signal
import sys

from . import _native


def main() -> int:
    """Runs the program, which handles signals itself."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.main(sys.argv, os.path.abspath(sys.argv[0]))

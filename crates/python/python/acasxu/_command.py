"""The commands `acasxu` and `acasxu-check`."""

import signal
import sys

from . import _environment, _native


def main() -> int:
    # Python's own handler would only run once the command had ended.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    _environment.prepare()
    return _native.command(sys.argv[0], sys.argv[1:])


def check() -> int:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.check(sys.argv[1:])

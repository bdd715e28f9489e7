"""The `bitray` command."""

import signal
import sys

from . import _native


def main() -> int:
    """Runs the command line, and returns its exit status."""
    # Python's handler would only note Ctrl-C, until the command had finished.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.main(["bitray", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())

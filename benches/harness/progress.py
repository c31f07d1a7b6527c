"""Progress on standard error: one changing line on a terminal, and a few lines in a log."""

import shutil
import sys


def step(text: str) -> None:
    """Shown on a terminal only, until the next call."""
    if sys.stderr.isatty():
        width = shutil.get_terminal_size().columns - 1
        print(f"\r\033[K{text[:width]}", end="", file=sys.stderr, flush=True)


def note(text: str) -> None:
    """Like `step`, but also written to a log."""
    if sys.stderr.isatty():
        step(text)
    else:
        print(text, file=sys.stderr, flush=True)

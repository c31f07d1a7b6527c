"""Child processes that are read with a time limit and never outlive their `with` block."""

import os
import select
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from .model import RunError


class Child:
    def __init__(self, name: str, process: subprocess.Popen[bytes], errors: IO[bytes]) -> None:
        self.name = name
        self.pid = process.pid
        self._process = process
        self._errors = errors
        self._unread = b""

    def read_line(self, timeout: float = 60) -> str:
        assert self._process.stdout
        deadline = time.monotonic() + timeout
        while b"\n" not in self._unread:
            left = max(0.0, deadline - time.monotonic())
            if not select.select([self._process.stdout], [], [], left)[0]:
                raise self._failure(f"printed nothing for {timeout:.0f} s")
            chunk = self._process.stdout.read(65536)
            if not chunk:
                self.finish()
                raise self._failure("ended without its output")
            self._unread += chunk
        line, self._unread = self._unread.split(b"\n", 1)
        return line.decode(errors="replace")

    def read_fields(self, *required: str, timeout: float = 60) -> dict[str, int]:
        """Reads a line of `key=integer` pairs."""
        line = self.read_line(timeout)
        try:
            fields = {key: int(value) for key, value in (pair.split("=") for pair in line.split())}
        except ValueError:
            raise self._failure(f"printed {line!r}, not key=integer pairs") from None
        if missing := [key for key in required if key not in fields]:
            raise self._failure(f"printed {line!r}, which lacks {', '.join(missing)}")
        return fields

    def write_line(self, line: str) -> None:
        assert self._process.stdin
        try:
            self._process.stdin.write(line.encode() + b"\n")
        except BrokenPipeError:
            raise self._failure("ended early") from None

    def check_running(self) -> None:
        if (status := self._process.poll()) is not None:
            raise self._failure(f"ended early with status {status}")

    def finish(self, timeout: float = 60) -> None:
        """Waits for a successful exit."""
        try:
            status = self._process.wait(timeout)
        except subprocess.TimeoutExpired:
            raise self._failure(f"did not exit within {timeout:.0f} s") from None
        if status:
            raise self._failure(f"ended with status {status}")

    def _failure(self, what: str) -> RunError:
        self._errors.seek(0)
        said = " ".join(self._errors.read().decode(errors="replace").split())[-300:]
        return RunError(f"{self.name} {what}" + (f": {said}" if said else ""))


@contextmanager
def start(
    command: Sequence[str],
    environment: Mapping[str, str] | None = None,
    cpus: Sequence[int] | None = None,
) -> Iterator[Child]:
    # A setting left in the user's shell must not change what "default options" means.
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("WEFT_", "PEER_"))}
    with (
        tempfile.TemporaryFile() as errors,
        subprocess.Popen(
            command,
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            env={**inherited, **(environment or {})},
            preexec_fn=(lambda: os.sched_setaffinity(0, cpus)) if cpus else None,
        ) as process,
    ):
        try:
            yield Child(Path(command[0]).name, process, errors)
        finally:
            process.terminate()
            try:
                process.wait(5)
            except subprocess.TimeoutExpired:
                process.kill()


def divide_cpus(workers: int) -> tuple[list[int], list[int]]:
    """CPUs for a server and for its client: apart if there are enough, and otherwise shared."""
    cpus = sorted(os.sched_getaffinity(0))
    return (cpus[:workers], cpus[workers:]) if len(cpus) > workers else (cpus, cpus)

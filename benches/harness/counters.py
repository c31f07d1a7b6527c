"""What the kernel can say about a running process, over all its threads."""

import os
import re
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from select import select


def cpu_ns(pid: int) -> int:
    """User and system time. /proc gives it only in ticks, so this reads the process's clock."""
    return time.clock_gettime_ns(~pid << 3 | 2)  # What clock_getcpuclockid() returns.


def cpu_ns_by_thread(pid: int) -> dict[int, int]:
    times = {}
    for thread in Path(f"/proc/{pid}/task").iterdir():
        with suppress(FileNotFoundError, ProcessLookupError):
            times[int(thread.name)] = int((thread / "schedstat").read_text().split()[0])
    return times


def resident_bytes(pid: int) -> int:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def descriptors(pid: int) -> int:
    return len(os.listdir(f"/proc/{pid}/fd"))


def context_switches(pid: int) -> dict[str, int]:
    """By thread, because the counts of a thread that exits are lost."""
    switches = {}
    for thread in Path(f"/proc/{pid}/task").iterdir():
        with suppress(FileNotFoundError, ProcessLookupError):
            counts = re.findall(r"ctxt_switches:\s+(\d+)", (thread / "status").read_text())
            switches[thread.name] = sum(map(int, counts))
    return switches


def system_calls_per_request(pids: Sequence[int], load: Callable[[], int]) -> float | None:
    """Counts while `load` runs and returns its requests. None if perf is missing or not allowed."""
    if not shutil.which("perf"):
        return None
    # perf starts disabled and acknowledges "enable", so the count covers exactly the load.
    processes = ",".join(map(str, pids))
    command = ["perf", "stat", "-x,", "-e", "raw_syscalls:sys_enter", "-p", processes]
    command += ["--delay=-1", "--control=fd:0,1"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, bufsize=0, stdin=pipe, stdout=pipe, stderr=pipe) as perf:
        assert perf.stdin and perf.stdout and perf.stderr
        try:
            with suppress(BrokenPipeError):
                perf.stdin.write(b"enable\n")
            if not select([perf.stdout], [], [], 10)[0] or b"ack" not in perf.stdout.read(16):
                return None
            requests = load()
        finally:
            perf.send_signal(signal.SIGINT)
        count = re.search(rb"^(\d+),.*raw_syscalls", perf.stderr.read(), re.MULTILINE)
    return int(count[1]) / requests if count else None

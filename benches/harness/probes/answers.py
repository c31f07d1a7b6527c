"""The right answer to each task workload, worked out without running it."""

import functools
import sys
from pathlib import Path

from ..paths import PEERS

BLOCK_SIZE = 4096
FILE_BLOCKS = 16384


def fibonacci(n: int) -> int:
    current, following = 0, 1
    for _ in range(n):
        current, following = following, current + following
    return current


@functools.cache
def answer(workload: str, count: int) -> int:
    match workload:
        case "fib":
            return fibonacci(count)
        case "file-read":
            return sum((index * 2654435761 >> 8) % FILE_BLOCKS for index in range(count))
        case "yield" | "live" | "ping-pong" | "mutex" | "timeout" | "sleep":
            return count
        case "spawn" | "spawn-outside" | "spawn-to" | "blocking" | "skynet" | "mpsc" | "timers":
            return count * (count - 1) // 2
    raise ValueError(f"no answer is known for {workload}")


def operations(workload: str, count: int) -> int:
    """What a run's time is divided by: for fork-join, the tasks forked."""
    match workload:
        case "fib":
            return fibonacci(count + 1) - 1
        case "skynet":
            return (count - 1) * 10 // 9
    return count


@functools.cache
def numbered_file() -> Path:
    """A file whose blocks each start with their number, read once so that it is cached."""
    path = PEERS / "numbered-blocks"
    if not path.exists() or path.stat().st_size != FILE_BLOCKS * BLOCK_SIZE:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            for number in range(FILE_BLOCKS):
                file.write(number.to_bytes(8, sys.byteorder).ljust(BLOCK_SIZE, b"."))
    path.read_bytes()
    return path

"""The right answer to each task workload, worked out without running it."""

import functools
import sys
from collections.abc import Callable
from pathlib import Path

from ..paths import PEERS

BLOCK_SIZE = 4096
FILE_BLOCKS = 16384
STEPS_IN_A_UNIT = 800
MULTIPLIER = 6364136223846793005
WORD = 2**64


def fibonacci(n: int) -> int:
    current, following = 0, 1
    for _ in range(n):
        current, following = following, current + following
    return current


@functools.cache
def _steps(units: int) -> tuple[int, int]:
    """A step is x * MULTIPLIER + 1, so any number of them is also x * factor + term."""
    count = units * STEPS_IN_A_UNIT
    power = pow(MULTIPLIER, count, (MULTIPLIER - 1) * WORD)
    return power % WORD, (power - 1) // (MULTIPLIER - 1)


def work(seed: int, units: int) -> int:
    factor, term = _steps(units)
    return (seed * factor + term) % WORD >> 40


@functools.cache
def queens(size: int) -> tuple[int, int]:
    """The solutions, and the partial placements that lead to them or to a dead end."""
    row, solutions, placements = (1 << size) - 1, 0, 0
    pending = [(0, 0, 0)]
    while pending:
        columns, left, right = pending.pop()
        placements += 1
        solutions += columns == row
        safe = row & ~(columns | left | right)
        while safe:
            square = safe & -safe
            safe ^= square
            pending.append((columns | square, (left | square) << 1, (right | square) >> 1))
    return solutions, placements


def _through(value: int, *stages: int) -> int:
    return functools.reduce(work, stages, value)


def _fanout(request: int, round_trips: int, children: int, units: range) -> int:
    return sum(range(round_trips)) + sum(
        work(request + child, units[(request + 3 * child) % len(units)])
        for child in range(children)
    )


def _stencil(steps: int, cells: int = 8) -> int:
    values = list(range(cells))
    for step in range(steps):
        own = [work(value, 10 + (i + step) % cells * 2) for i, value in enumerate(values)]
        values = [own[i - 1] + own[i] + own[(i + 1) % cells] for i in range(cells)]
    return sum(values)


_COUNTING = (
    *("yield", "live", "ping-pong", "mutex", "mutex-fair", "timeout", "sleep"),
    *("background", "background-remote", "background-ungrouped", "shares", "shares-pinned"),
)
_NUMBERING = (
    *("spawn", "spawn-outside", "spawn-to", "skynet", "skynet-spawn", "mpsc", "select", "timers"),
    *("blocking-empty", "offload", "offload-sleep", "shards"),
)
_TERMS: dict[str, Callable[[int], int]] = {
    "file-read": lambda i: (i * 2654435761 >> 8) % FILE_BLOCKS,
    "serial": lambda i: work(i, 10),
    "blocking": lambda i: work(i, 10),
    "offload-60us": lambda i: i + 2 * work(i, 60),
    "pipeline": lambda i: _through(i, 2, 12, 18, 8),
    "pipeline-light": lambda i: _through(i, 2, 3, 2, 3),
    "fanout": lambda i: _fanout(i, 0, 8, range(20, 41)),
    "fanout-mixed": lambda i: _fanout(i, 100, 4, range(100, 201)),
    "overlap": lambda i: i + work(i, 200 + i % 7 * 100) + work(i + 1, 200 + i % 7 * 100),
    "shards-40us": lambda i: i + work(i, 40),
    "broadcast": lambda i: 1000 * work(i, 1),
    "lopsided": lambda i: work(i, 1),
    "ticks": lambda i: work(i, 20),
    "accounts": lambda i: _through(i, 4, 1),
    "cache": lambda i: work(i, 1) + work(i, 3),
    "bursts": lambda i: work(i, 100) + sum(work(i + job, 8) for job in range(1 + i * 37 % 64)),
    "map-reduce": lambda i: _through(i, 1 + i % 4, 1),
    "fan-in": lambda i: _through(i, 4, 2),
    "crawl": lambda i: work(i, 10 if i % 50 else 500),
}
"""What operation i adds to the answer, for each workload whose answer is such a sum."""


@functools.cache
def answer(workload: str, count: int) -> int:
    if workload in _COUNTING:
        return count
    if workload in _NUMBERING:
        return count * (count - 1) // 2
    match workload:
        case "fib":
            return fibonacci(count)
        case "nqueens":
            return queens(count)[0]
        case "stencil":
            return _stencil(count)
    return sum(map(_TERMS[workload], range(count)))


def operations(workload: str, count: int) -> int:
    """What a run's time is divided by: for a tree, the tasks forked or spawned."""
    match workload:
        case "fib":
            return fibonacci(count + 1) - 1
        case "skynet" | "skynet-spawn":
            return (count - 1) * 10 // 9
        case "nqueens":
            return queens(count)[1] - 1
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

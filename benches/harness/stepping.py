"""Counting a thread's instructions with the stepper, and finding the functions that they are in."""

import subprocess
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from . import process
from .paths import BUILD

STEPPER = "peers/stepper"
POSITION_DEPENDENT = b"\x02\x00"  # ET_EXEC, at byte 16 of an ELF file.
LEAST_SHOWN = 0.5
"""Instructions a request. Smaller entries of a breakdown are left out."""


@dataclass(frozen=True)
class Site:
    """One instruction, and how often it ran."""

    address: int
    count: int
    locked: int
    system_call: int


@dataclass(frozen=True)
class Stepper:
    child: process.Child

    def take(self) -> list[Site]:
        """Waits until the thread sleeps, and gives what has run since the last call."""
        self.child.write_line("")
        count = self.child.read_fields("sites")["sites"]
        return [Site(**self.child.read_fields()) for _ in range(count)]


@contextmanager
def step(thread: int, cpus: Sequence[int] | None = None) -> Iterator[Stepper | None]:
    """Yields None if ptrace is refused. Otherwise the thread's process ends with the block."""
    with process.start([str(BUILD / STEPPER), str(thread)], cpus=cpus) as child:
        yield Stepper(child) if child.read_fields("attached")["attached"] else None


@dataclass(frozen=True)
class Place:
    function: str
    inlined: str
    """The function whose call in `function` was inlined here, or nothing."""
    lines: str
    """The source lines, from the innermost outwards."""


def _look_up(file: str, addresses: Sequence[int]) -> Iterator[Place]:
    command = ["addr2line", "--addresses", "--functions", "--inlines", "--demangle", "-s", "-e"]
    question = "".join(f"{address:#x}\n" for address in addresses)
    text = subprocess.check_output([*command, file], input=question, text=True)
    for answer in ("\n" + text).split("\n0x")[1:]:
        _, *lines = answer.splitlines()
        functions, sources = lines[::2], [line.split()[0] for line in lines[1::2]]
        if sources[0].startswith("??"):
            # Without debugging information, addr2line names the nearest exported symbol.
            yield Place(Path(file).name, f"near {functions[0]}", Path(file).name)
        else:
            yield Place(functions[-1], "".join(functions[-2:-1]), " < ".join(sources[:4]))


def locate(pid: int, sites: Sequence[Site]) -> Iterator[tuple[Site, Place]]:
    bases: dict[str, int] = {}
    for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
        span, _, _, _, _, *name = line.split(maxsplit=5)
        start, end = (int(bound, 16) for bound in span.split("-"))
        file = name[0] if name else "[anonymous]"
        base = bases.setdefault(file, start)
        if not (inside := [site for site in sites if start <= site.address < end]):
            continue
        if not Path(file).is_file():
            yield from ((site, Place(file, "", file)) for site in inside)
            continue
        with open(file, "rb") as elf:
            base = 0 if elf.read(18)[16:] == POSITION_DEPENDENT else base
        places = _look_up(file, [site.address - base for site in inside])
        yield from zip(inside, places, strict=True)


def breakdown(pid: int, sites: Sequence[Site], requests: int) -> str:
    """Lists what a request runs in each function, and then each locked instruction."""
    totals: Counter[str] = Counter()
    parts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    locked: Counter[str] = Counter()
    for site, place in locate(pid, sites):
        totals[place.function] += site.count
        if place.inlined:
            parts[place.function][place.inlined] += site.count
        if site.locked:
            locked[f"{place.function}: {place.lines}"] += site.count

    def shown(counts: Counter[str], least: float) -> list[tuple[str, float]]:
        return [(name, n / requests) for name, n in counts.most_common() if n / requests >= least]

    lines = [f"{totals.total() / requests:8.1f}  instructions a request"]
    for function, count in shown(totals, LEAST_SHOWN):
        lines.append(f"{count:8.1f}    {function}")
        lines += [f"{n:16.1f}  {name}" for name, n in shown(parts[function], LEAST_SHOWN)]
    lines.append(f"{locked.total() / requests:8.2f}  locked")
    lines += [f"{n:8.2f}    {where}" for where, n in shown(locked, LEAST_SHOWN / 100)]
    return "\n".join(lines)

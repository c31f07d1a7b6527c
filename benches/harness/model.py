"""The vocabulary of the catalogue: contestants, probes and cases."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Protocol

from .paths import BUILD

Sample = dict[str, float]
"""What one run measured, by metric key."""

Sampler = Callable[[], Sample]
"""Measures a contestant once and checks its answers, or raises RunError."""


class RunError(Exception):
    """A contestant crashed, hung or gave a wrong answer."""


@dataclass(frozen=True)
class Contestant:
    name: str
    programs: Mapping[str, str]
    """A command line for each service. A path is relative to build/; a bare name is on PATH."""
    environment: Mapping[str, str] = field(default_factory=dict)

    def program(self, service: str) -> str:
        return self.programs[service].split()[0]

    def command(self, service: str) -> list[str]:
        program, *arguments = self.programs[service].split()
        return [str(BUILD / program) if "/" in program else program, *arguments]


@dataclass(frozen=True)
class Round:
    """What differs from one round to the next."""

    number: int = 1
    """Picks the timetables of an open loop, so that rounds do not repeat each other."""
    count_system_calls: bool = False
    show_functions: bool = False


class Probe(Protocol):
    @property
    def service(self) -> str:
        """Which of a contestant's programs it runs."""

    @property
    def tools(self) -> Sequence[str]:
        """The other programs it needs, named as in `Contestant.programs`."""

    @property
    def turns(self) -> int:
        """How many samples to take from each start."""

    def start(self, contestant: Contestant, this_round: Round) -> AbstractContextManager[Sampler]:
        """Gets the contestant ready. It must use no CPU between samples."""


class OneShot(ABC):
    """For a probe that starts a new process for every sample."""

    turns = 1

    @abstractmethod
    def measure(self, contestant: Contestant, this_round: Round) -> Sample: ...

    def start(self, contestant: Contestant, this_round: Round) -> AbstractContextManager[Sampler]:
        return nullcontext(lambda: self.measure(contestant, this_round))


@dataclass(frozen=True)
class Case:
    label: str
    probe: Probe
    contestants: Sequence[Contestant]

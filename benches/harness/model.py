"""The vocabulary of the catalogue: contestants, probes and cases."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from .paths import BUILD

Sample = dict[str, float]
"""What one run measured, by metric key."""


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
class Effort:
    """How much to spend on one run."""

    time_scale: float = 1.0
    count_system_calls: bool = False


class Probe(Protocol):
    @property
    def service(self) -> str:
        """Which of a contestant's programs it runs."""

    @property
    def tools(self) -> Sequence[str]:
        """The other programs it needs, named as in `Contestant.programs`."""

    def measure(self, contestant: Contestant, effort: Effort) -> Sample:
        """Runs the contestant once and checks its answers, or raises RunError."""


@dataclass(frozen=True)
class Case:
    label: str
    probe: Probe
    contestants: Sequence[Contestant]

"""The control flow of the translated code, from which follows what must be in the frame.

A variable must be there if, at some suspension, either:
- it may have been written, and may be read before it is next replaced; or
- its address may have been taken since its block was entered, and that block has not ended.

Both are the usual data-flow problems, over sets of variables that are bits of an integer. Whoever
records an action errs towards reading and away from replacing, which can only move more.
"""

from dataclasses import dataclass, field
from enum import Enum, auto

from .frame import Block, Variable


class Action(Enum):
    READ = auto()
    WRITE = auto()  # perhaps, or in part
    REPLACE = auto()  # whatever it held is certainly gone
    LEND = auto()  # its address is taken
    ENTER = auto()  # a block begins
    SUSPEND = auto()


@dataclass(eq=False)
class Run:
    """A basic block: actions that follow each other without a branch."""

    actions: list[tuple[Action, Variable | Block]] = field(default_factory=list)
    successors: list["Run"] = field(default_factory=list)
    is_entered: bool = False
    live: int = 0  # these three hold at its start
    written: int = 0
    lent: int = 0
    live_at: dict[int, int] = field(default_factory=dict)  # by the index of a suspension

    def look_back(self) -> bool:
        """Works out what is live at the start and at each suspension. Says whether that grew."""
        live = 0
        for successor in self.successors:
            live |= successor.live
        for index in reversed(range(len(self.actions))):
            action, subject = self.actions[index]
            if isinstance(subject, Block):
                self.live_at[index] = live
            elif action is Action.REPLACE:
                live &= ~subject.bit
            elif action is not Action.WRITE:
                live |= subject.bit
        grew, self.live = live != self.live, live
        return grew

    def look_ahead(self) -> tuple[list["Run"], int]:
        """Passes on what is written and lent. Gives those to whom it is news, and what to keep."""
        written, lent, kept = self.written, self.lent, 0
        for index, (action, subject) in enumerate(self.actions):
            if isinstance(subject, Variable):
                written |= subject.bit if action in (Action.WRITE, Action.LEND) else 0
                lent |= subject.bit if action is Action.LEND else 0
            elif action is Action.ENTER:
                written, lent = written & ~subject.own_bits, lent & ~subject.own_bits
            else:
                kept |= (written & self.live_at[index] | lent) & subject.living_bits
        told = [each for each in self.successors if written & ~each.written or lent & ~each.lent]
        for successor in told:
            successor.written |= written
            successor.lent |= lent
        return told, kept


class Graph:
    def __init__(self) -> None:
        # Keeping these in the order of the code lets each pass learn nearly everything.
        self.runs: list[Run] = []
        self.current: Run | None = None  # None just after a jump

    def open_run(self) -> Run:
        run = self.current or Run()
        if not self.current:
            self.label(run)
        return run

    def record(self, action: Action, subject: Variable | Block) -> None:
        self.open_run().actions.append((action, subject))

    def lend(self, variable: Variable) -> None:
        variable.is_lent = True
        self.record(Action.LEND, variable)

    def assign(self, variable: Variable) -> None:
        self.record(Action.REPLACE, variable)
        self.record(Action.WRITE, variable)

    def jump(self, target: Run) -> None:
        if self.current:
            self.current.successors.append(target)
            target.is_entered = True
        self.current = None

    def branch(self, target: Run) -> None:
        """Control may go to `target`, or go on."""
        self.open_run().successors.append(target)
        target.is_entered = True
        self.label(Run())

    def label(self, run: Run) -> None:
        """Goes on in `run`, to which later code may jump too."""
        self.jump(run)
        self.current = run
        self.runs.append(run)

    def join(self, run: Run) -> None:
        """Goes on in `run`, unless nothing has led there."""
        self.label(run)
        self.current = run if run.is_entered else None

    def kept_bits(self) -> int:
        while sum(run.look_back() for run in reversed(self.runs)):
            pass
        kept, waiting = 0, set(self.runs)
        while waiting:
            for run in self.runs:
                if run in waiting:
                    waiting.remove(run)
                    told, bits = run.look_ahead()
                    waiting.update(told)
                    kept |= bits
        return kept

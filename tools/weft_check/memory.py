"""What may be true of a function's variables at one point, over all the paths that lead there."""

from collections.abc import Callable
from typing import NamedTuple

# A variable's identity and name, then the members and constant indices that lead into it.
Cell = tuple[str, ...]

FRAME: Cell = ("self",)


class Fact(NamedTuple):
    kind: str
    cell: Cell = ()
    line: int = 0


Facts = frozenset[Fact]

NOTHING: Facts = frozenset()
ASSIGNED = "assigned"  # holds a value that the next await will lose
LOST = "lost"  # held one at the await on `line`
POINTS = "points"  # to `cell`
DANGLES = "dangles"  # pointed to `cell`, a C local, at the await on `line`
BORROWS = "borrows"  # is the handle of a task that points into the frame


def variable(identity: str, name: str) -> Cell:
    return (f"{identity} {name}",)


def name_of(cell: Cell) -> str:
    return cell[0].partition(" ")[2]


def in_frame(cell: Cell) -> bool:
    return cell[:1] == FRAME


def pointers_to(cells: list[Cell]) -> Facts:
    return frozenset(Fact(POINTS, cell) for cell in cells)


def targets(facts: Facts) -> list[Cell]:
    return sorted(fact.cell for fact in facts if fact.kind == POINTS)


class Memory:
    """Facts about a cell hold for all its parts, except those that have their own entry."""

    def __init__(self, reachable: bool = False) -> None:
        self.reachable = reachable
        self.cells: dict[Cell, Facts] = {}
        self.armed: frozenset[int] = frozenset()  # numbers of clean-up sections

    def copy(self) -> "Memory":
        other = Memory(self.reachable)
        other.cells, other.armed = dict(self.cells), self.armed
        return other

    def inherited(self, cell: Cell) -> Facts:
        while cell and cell not in self.cells:
            cell = cell[:-1]
        return self.cells.get(cell, NOTHING)

    def parts(self, cell: Cell) -> list[Cell]:
        return [other for other in self.cells if other[: len(cell)] == cell]

    def read(self, cell: Cell) -> Facts:
        return self.inherited(cell).union(*(self.cells[part] for part in self.parts(cell)))

    def replace(self, cell: Cell, facts: Facts) -> None:
        for part in self.parts(cell):
            del self.cells[part]
        if facts or len(cell) > 1:
            self.cells[cell] = facts

    def add(self, cell: Cell, facts: Facts) -> None:
        self.cells[cell] = self.inherited(cell) | facts

    def rewrite(self, change: Callable[[Cell, Fact], Fact]) -> None:
        self.cells = {
            cell: frozenset(change(cell, fact) for fact in facts)
            for cell, facts in self.cells.items()
        }

    def merge(self, other: "Memory") -> bool:
        """Takes in another path, and says whether that taught anything."""
        if not other.reachable:
            return False
        if not self.reachable:
            self.reachable, self.cells, self.armed = True, dict(other.cells), other.armed
            return True
        before = self.cells, self.armed
        self.cells = {
            cell: self.inherited(cell) | other.inherited(cell)
            for cell in self.cells.keys() | other.cells.keys()
        }
        self.armed |= other.armed
        return (self.cells, self.armed) != before

"""What may be true of a function's variables at one point, over all the paths that lead there."""

from collections.abc import Callable
from typing import NamedTuple

from .syntax import Place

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


def root_of(cell: Cell) -> Cell:
    """Gives the variable, or the member of the frame, of which the cell is a part."""
    return cell[:2] if in_frame(cell) else cell[:1]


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
        # These hold on some path.
        self.unset_at_exit: frozenset[Cell] = frozenset()  # on a way into the clean-up code
        self.lent: frozenset[tuple[Cell, Place]] = frozenset()  # to a task that may still run
        # These hold on every path, since to judge by one would often be to judge an impossible one.
        self.unset: frozenset[Cell] = frozenset()
        self.locks: frozenset[tuple[str, int]] = frozenset()  # of threads, with their lines
        self.handed_out: frozenset[tuple[str, Place]] = frozenset()  # through these parameters

    def copy(self) -> "Memory":
        other = Memory()
        vars(other).update(vars(self), cells=dict(self.cells))
        return other

    def forget_unset(self, cells: list[Cell] | None = None) -> None:
        """Notes that the cells, or else all cells, may have been set."""
        if self.unset or self.unset_at_exit:
            roots = self.unset | self.unset_at_exit if cells is None else set(map(root_of, cells))
            self.unset, self.unset_at_exit = self.unset - roots, self.unset_at_exit - roots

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
            vars(self).update(vars(other.copy()))
            return True
        before = dict(vars(self))
        self.cells = {
            cell: self.inherited(cell) | other.inherited(cell)
            for cell in self.cells.keys() | other.cells.keys()
        }
        self.armed |= other.armed
        self.unset_at_exit |= other.unset_at_exit
        self.lent |= other.lent
        self.unset &= other.unset
        self.locks &= other.locks
        self.handed_out &= other.handed_out
        return vars(self) != before

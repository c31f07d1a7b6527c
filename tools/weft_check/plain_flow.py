"""Follows a function in ordinary C, whose variables all survive its awaits.

A deferred statement is walked at each place where control leaves its block.
"""

from collections.abc import Callable
from typing import NamedTuple

from .keywords import awaited_call, before_deferring, deferred_statement, is_await, is_suspend
from .memory import NOTHING, Cell, Facts, name_of, variable
from .syntax import Node, Place, begin_of, children, descendants, end_of, essence
from .walker import Walker

LOOPS = ("WhileStmt", "DoStmt", "ForStmt")


class Armed(NamedTuple):
    statement: Node
    block_end: int


class PlainWalker(Walker):
    def __init__(self, locate: Callable[[Node], Place], parameters: list[Node]) -> None:
        super().__init__(locate)
        self.parameters = {each["id"] for each in parameters}
        self.locals |= self.parameters
        self.armed: list[Armed] = []
        self.around: list[Node] = []  # the blocks, loops and switches

    def check(self, body: Node) -> list[tuple[Place, str]]:
        self.body = body
        return super().check(body)

    def is_own(self, cell: Cell) -> bool:
        return True

    def judges_reads(self) -> bool:
        return True

    def read(self, cell: Cell) -> Facts:
        """An initialiser's pointers are not told apart, so none is taken to be in any one part."""
        return super().read(cell) if cell in self.memory.cells or not cell[1:] else NOTHING

    def parameter_name(self, node: Node) -> str:
        named = essence(node).get("referencedDecl", {})
        return named["name"] if named.get("id") in self.parameters else ""

    def declare(self, node: Node) -> Facts:
        value = super().declare(node)
        if node["id"] in self.locals and "init" not in node:
            self.memory.unset |= {variable(node["id"], node["name"])}
        return value

    def value(self, node: Node) -> Facts:
        if is_await(node):
            self.check_borrowings(node, self.value(awaited_call(node)))
        elif not is_suspend(node):
            return super().value(node)
        self.suspend(node)
        return NOTHING

    def check_borrowings(self, node: Node, call: Facts) -> None:
        """A statement expression that builds a call has ended before that call runs."""
        for cell in self.reached(call):
            declared = (n for n in descendants(node) if n.get("kind") == "VarDecl")
            if any(cell[:1] == variable(each["id"], each["name"]) for each in declared):
                message = f"the block of '{name_of(cell)}' ends before this call runs"
                self.report(node, cell[0], f"{message}; put the await inside that block")

    def lend_to_task(self, node: Node, cells: list[Cell]) -> None:
        self.memory.lent |= {(cell[:1], self.locate(node)) for cell in cells if name_of(cell)}

    def run_deferred(self, is_left: Callable[[Armed], bool]) -> None:
        armed = self.armed
        for index in reversed(range(len(armed))):
            if self.memory.reachable and is_left(armed[index]):
                self.armed = armed[:index]
                self.memory.unset_at_exit, self.memory.unset = self.memory.unset, frozenset()
                self.statement(armed[index].statement)
                self.memory.unset_at_exit, self.memory.unset = (
                    frozenset(),
                    self.memory.unset_at_exit,
                )
        self.armed = armed

    def block(self, node: Node, gives_value: bool) -> Facts:
        outer = list(self.armed)
        self.around.append(node)
        value = super().block(node, gives_value)
        self.run_deferred(lambda each: each.block_end == end_of(node))
        self.around.pop()
        self.armed = outer
        if self.memory.lent and node is not self.body:
            self.end_lives(node)
        return value

    def end_lives(self, block: Node) -> None:
        statements = (each for each in children(block) if each["kind"] == "DeclStmt")
        ending = {variable(d["id"], d.get("name", "")) for s in statements for d in children(s)}
        for cell, place in self.memory.lent:
            if cell in ending:
                message = f"the block of '{name_of(cell)}' ends before this task is waited for"
                self.report_at(place, cell[0], f"{message}; declare it outside, or pass a copy")

    def destination(self, jump: Node) -> int:
        """Gives an offset at which the same defers are armed as where the jump lands."""
        if jump["kind"] == "GotoStmt":
            labels = (n for n in descendants(self.body) if n.get("kind") == "LabelStmt")
            return next(begin_of(n) for n in labels if n["declId"] == jump["targetLabelDeclId"])
        kinds = LOOPS if jump["kind"] == "ContinueStmt" else (*LOOPS, "SwitchStmt")
        return next((begin_of(n) for n in reversed(self.around) if n["kind"] in kinds), 0)

    def statement(self, node: Node) -> None:
        kind = node.get("kind")
        if deferred := deferred_statement(node):
            self.value(before_deferring(node) or {})
            self.armed.append(Armed(deferred, end_of(self.around[-1])))
        elif kind == "ReturnStmt":
            for value in children(node):
                self.give_back(value, self.value(value))
            self.run_deferred(lambda _: True)
            self.finish()
            self.leave()
        elif kind in ("BreakStmt", "ContinueStmt", "GotoStmt"):
            if self.armed:
                to = self.destination(node)
                self.run_deferred(lambda each: not begin_of(each.statement) < to < each.block_end)
            if kind == "GotoStmt" or (self.breaks if kind == "BreakStmt" else self.continues):
                super().statement(node)
        elif kind in (*LOOPS, "SwitchStmt"):
            self.around.append(node)
            super().statement(node)
            self.around.pop()
        else:
            super().statement(node)

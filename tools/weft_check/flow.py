"""Follows a function in the macro style, as its author reads it.

The macros' own jumps are replaced by what they mean. An await falls through to its resume label,
where the C locals are lost. The exit goes to each clean-up section that may be armed.
"""

from .memory import (
    ASSIGNED,
    DANGLES,
    FRAME,
    LOST,
    NOTHING,
    POINTS,
    Cell,
    Fact,
    Facts,
    Memory,
    in_frame,
    pointers_to,
)
from .syntax import Node, Place, callee_name, children, descendants, essence
from .values import describe
from .walker import Walker

# The names that the headers in weft/detail/ use.
BEGIN_VARIABLE = "weft__cleanup_offsets"
AWAITED_VARIABLE = "weft__made"
RESULT_MEMBER = "weft__result"
RESUME_LABEL = "weft__resume"
EXIT_LABEL = "weft__start_the_body_with_WEFT_BEGIN"
CLEANUP_LABEL = "weft__cleanup_"
ARM_FUNCTION = "weft__arm_cleanup"

CURE = "keep it in the locals under self"


def cleanup_number(label: str) -> int:
    return int(label.removeprefix(CLEANUP_LABEL))


def is_self(node: Node) -> bool:
    return bool(essence(node).get("referencedDecl", {}).get("name") == "self")


def is_frame_member(node: Node) -> bool:
    """A parameter is not one: it is a member of an anonymous struct, which is."""
    return node.get("kind") == "MemberExpr" and node["isArrow"] and is_self(children(node)[0])


class MacroWalker(Walker):
    exit_label = ""
    knows_what_is_set = False

    def check(self, body: Node) -> list[tuple[Place, str]]:
        super().check(body)
        # Until the loops have settled, an exit may seem to find a local unset.
        if any(isinstance(target, int) for target in self.arrivals):
            self.knows_what_is_set = True
            self.settle(body)
        return list(self.findings.values())

    def start(self, body: Node) -> Memory:
        memory = super().start(body)
        names = {node["name"] for node in descendants(body) if is_frame_member(node)}
        memory.unset = frozenset((*FRAME, n) for n in names if n and not n.startswith("weft__"))
        return memory

    def is_own(self, cell: Cell) -> bool:
        return in_frame(cell)

    def parameter_name(self, node: Node) -> str:
        node = essence(node)
        is_inside = node["kind"] == "MemberExpr" and is_frame_member(children(node)[0])
        return node["name"] if is_inside and not children(node)[0]["name"] else ""

    def cells(self, node: Node) -> list[Cell]:
        if is_frame_member(node):
            return [(*FRAME, node["name"]) if node["name"] else FRAME]
        return super().cells(node)

    def value(self, node: Node) -> Facts:
        if node.get("opcode") == "+" and is_self(children(node)[0]):
            return NOTHING  # An await finds its callee's frame so.
        if node.get("castKind") == "LValueToRValue" and is_self(node):
            self.memory.forget_unset()
            return pointers_to([FRAME])
        if node.get("opcode") == "=" and children(node)[0].get("name") == RESULT_MEMBER:
            self.give_back(children(node)[1], self.value(children(node)[1]))
            return NOTHING
        return super().value(node)

    def load(self, node: Node, cells: list[Cell]) -> Facts:
        for cell in cells:
            if lost := [fact.line for fact in self.read(cell) if fact.kind == LOST]:
                message = f"{describe(cell)} is used across the await on line {max(lost)}"
                self.report(essence(node), cell[0], f"{message}; {CURE}")
        return super().load(node, cells)

    def outlives_suspension(self, node: Node, call: Facts) -> None:
        for cell in self.reached(call):
            if not in_frame(cell):
                message = f"a pointer to {describe(cell)} is passed to a call that outlives it"
                self.report(node, cell[0], f"{message}; {CURE}")

    def run_cleanups(self) -> None:
        if not self.memory.armed:
            self.finish()
        for number in self.memory.armed:
            entering = self.memory.copy()
            entering.armed = frozenset(n for n in entering.armed if n < number)
            # Only the last armed section is sure to run before any other could set a local.
            if self.knows_what_is_set and number == max(self.memory.armed):
                entering.unset_at_exit |= entering.unset
            else:
                entering.unset_at_exit = frozenset()
            self.send(number, entering)

    def resume(self, node: Node) -> None:
        def after_await(cell: Cell, fact: Fact) -> Fact:
            if fact.kind == ASSIGNED:
                return Fact(LOST, line=line)
            if fact.kind == POINTS and in_frame(cell) and not in_frame(fact.cell):
                return Fact(DANGLES, fact.cell, line)
            return fact

        line = self.locate(node).line
        self.suspend(node)
        self.memory.rewrite(after_await)

    def declare(self, node: Node) -> Facts:
        self.past_begin |= node.get("name") == BEGIN_VARIABLE
        value = super().declare(node)
        if node.get("name") == AWAITED_VARIABLE:
            self.outlives_suspension(node, value)
        return value

    def call(self, node: Node) -> Facts:
        if callee_name(node) == ARM_FUNCTION:
            label = next(n["name"] for n in descendants(node) if n["kind"] == "AddrLabelExpr")
            self.memory.armed |= {cleanup_number(label)}
        return super().call(node)

    def statement(self, node: Node) -> None:
        if node.get("kind") == "GotoStmt" and node["targetLabelDeclId"] == self.exit_label:
            self.run_cleanups()
            self.leave()
            return
        if node.get("kind") == "LabelStmt":
            if node["name"] == EXIT_LABEL:
                self.exit_label = node["declId"]
            elif node["name"] == RESUME_LABEL:
                self.resume(node)
            elif node["name"].startswith(CLEANUP_LABEL):
                self.receive(cleanup_number(node["name"]))
        super().statement(node)

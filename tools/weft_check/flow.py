"""Follows every path through an async function, as its author reads it.

The macros' own jumps are replaced by what they mean. An await falls through to its resume label,
where the C locals are lost. The exit goes to each clean-up section that may be armed. The body is
walked again until no label or loop learns anything new.
"""

from .memory import (
    ASSIGNED,
    DANGLES,
    LOST,
    NOTHING,
    POINTS,
    Cell,
    Fact,
    Facts,
    Memory,
    in_frame,
    variable,
)
from .syntax import (
    Node,
    Place,
    callee_name,
    children,
    constant,
    descendants,
    essence,
    place_of,
    type_of,
)
from .values import Evaluator

# The names that the headers in weft/detail/ use.
BEGIN_VARIABLE = "weft__cleanup_offsets"
AWAITED_VARIABLE = "weft__made"
WRAPPER_VARIABLE = "weft__wrapper"
RESUME_LABEL = "weft__resume"
EXIT_LABEL = "weft__start_the_body_with_WEFT_BEGIN"
CLEANUP_LABEL = "weft__cleanup_"
ARM_FUNCTION = "weft__arm_cleanup"


def cleanup_number(label: str) -> int:
    return int(label.removeprefix(CLEANUP_LABEL))


def builds_call(node: Node) -> bool:
    if node.get("kind") != "StmtExpr":
        return node.get("kind") == "CallExpr" and type_of(node, False).endswith("__call")
    statements = children(children(node)[0])
    return any(each.get("name") == WRAPPER_VARIABLE for s in statements for each in children(s))


class Walker(Evaluator):
    def __init__(self) -> None:
        super().__init__()
        self.arrivals: dict[str | int, Memory] = {}  # by label, loop or clean-up number
        self.learned = False
        self.exit_label = ""
        self.breaks: list[Memory] = []
        self.continues: list[Memory] = []
        self.switches: list[Memory] = []
        self.defaults = 0

    def walk(self, body: Node) -> None:
        self.learned = True
        while self.learned:
            self.learned = self.past_begin = False
            self.memory, self.findings = Memory(reachable=True), {}
            self.statement(body)

    def send(self, target: str | int, memory: Memory) -> None:
        self.learned |= self.arrivals.setdefault(target, Memory()).merge(memory)

    def receive(self, target: str | int) -> None:
        self.memory.merge(self.arrivals.get(target, Memory()))

    def leave(self) -> Memory:
        memory, self.memory = self.memory, Memory()
        return memory

    def run_cleanups(self) -> None:
        for number in self.memory.armed:
            entering = self.memory.copy()
            entering.armed = frozenset(n for n in entering.armed if n < number)
            self.send(number, entering)

    def resume(self, line: int) -> None:
        def after_await(cell: Cell, fact: Fact) -> Fact:
            if fact.kind == ASSIGNED:
                return Fact(LOST, line=line)
            if fact.kind == POINTS and in_frame(cell) and not in_frame(fact.cell):
                return Fact(DANGLES, fact.cell, line)
            return fact

        self.memory.rewrite(after_await)

    def declare(self, node: Node) -> None:
        name = node.get("name", "")
        self.past_begin |= name == BEGIN_VARIABLE
        if node["kind"] != "VarDecl" or node.get("storageClass") in ("static", "extern"):
            return
        self.locals.add(node["id"])
        cell = variable(node["id"], name)
        self.memory.replace(cell, NOTHING)
        if "init" in node:
            value = self.value(next(n for n in children(node) if "valueCategory" in n))
            self.store([cell], value)
            if name == AWAITED_VARIABLE:
                self.outlives_suspension(node, value)

    def block(self, node: Node, gives_value: bool) -> Facts:
        statements, value = children(node), NOTHING
        for statement in statements:
            if gives_value and statement is statements[-1] and "valueCategory" in statement:
                value = self.value(statement)
            else:
                self.statement(statement)
        # The macros' own variables are many, and never cross an await.
        for declaration in (d for s in statements if s["kind"] == "DeclStmt" for d in children(s)):
            if declaration.get("name", "").startswith("weft_"):
                self.memory.replace(variable(declaration["id"], declaration["name"]), NOTHING)
        return value

    def branch(self, condition: Node) -> Memory:
        """Goes on where the condition holds, and gives the path on which it does not."""
        self.value(condition)
        known = constant(condition) if condition else 1
        if known is None:
            return self.memory.copy()
        return Memory() if known else self.leave()

    def choice(self, condition: Node, then: Node, otherwise: Node | None = None) -> None:
        other = self.branch(condition)
        self.statement(then)
        taken, self.memory = self.memory, other
        self.statement(otherwise or {})
        self.memory.merge(taken)

    def loop(self, node: Node, body: Node, before: Node, step: Node, after: Node) -> None:
        self.receive(node["id"])
        self.breaks.append(self.branch(before))
        self.continues.append(Memory())
        self.statement(body)
        self.memory.merge(self.continues.pop())
        self.value(step)
        self.breaks[-1].merge(self.branch(after))
        self.send(node["id"], self.memory)
        self.memory = self.breaks.pop()

    def switch(self, subject: Node, body: Node) -> None:
        self.value(subject)
        outer_defaults = self.defaults
        self.switches.append(self.leave())
        self.breaks.append(Memory())
        self.statement(body)
        unmatched = self.switches.pop()
        if self.defaults == outer_defaults:
            self.memory.merge(unmatched)
        self.defaults = outer_defaults
        self.memory.merge(self.breaks.pop())

    def label(self, node: Node) -> None:
        name = node["name"]
        if name == EXIT_LABEL:
            self.exit_label = node["declId"]
        elif name == RESUME_LABEL:
            self.resume(place_of(node).line)
        else:
            self.receive(cleanup_number(name) if name.startswith(CLEANUP_LABEL) else node["declId"])
        self.statement(children(node)[0])

    def call(self, node: Node) -> Facts:
        if callee_name(node) == ARM_FUNCTION:
            label = next(n["name"] for n in descendants(node) if n["kind"] == "AddrLabelExpr")
            self.memory.armed |= {cleanup_number(label)}
        return super().call(node)

    def statement(self, node: Node) -> None:
        inner = children(node)
        match node.get("kind"):
            case "CompoundStmt":
                self.block(node, gives_value=False)
            case "DeclStmt":
                for declaration in inner:
                    self.declare(declaration)
            case "IfStmt":
                self.choice(*inner)
            case "WhileStmt":
                self.loop(node, inner[1], inner[0], {}, {})
            case "DoStmt":
                self.loop(node, inner[0], {}, {}, inner[1])
            case "ForStmt":
                self.statement(inner[0])
                self.loop(node, inner[4], inner[2], inner[3], {})
            case "SwitchStmt":
                self.switch(*inner)
            case "CaseStmt" | "DefaultStmt" as kind:
                self.defaults += kind == "DefaultStmt"
                self.memory.merge(self.switches[-1])
                self.statement(inner[-1])
            case "BreakStmt":
                self.breaks[-1].merge(self.leave())
            case "ContinueStmt":
                self.continues[-1].merge(self.leave())
            case "LabelStmt":
                self.label(node)
            case "GotoStmt" if node["targetLabelDeclId"] == self.exit_label:
                self.run_cleanups()
                self.leave()
            case "GotoStmt":
                self.send(node["targetLabelDeclId"], self.leave())
            case "IndirectGotoStmt" | "ReturnStmt":
                pass
            case "AttributedStmt":
                self.statement(inner[-1])
            case _:
                self.value(node)
                if builds_call(essence(node)):
                    self.report(node, "", "this call never runs; await it or spawn it")


def check_function(body: Node) -> list[tuple[Place, str]]:
    walker = Walker()
    walker.walk(body)
    return list(walker.findings.values())

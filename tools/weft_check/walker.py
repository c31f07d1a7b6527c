"""Follows every path through a function's statements. Each style of async function extends this.

The body is walked again until no label or loop learns anything new, and the last walk's findings
are the ones that count.
"""

from .memory import NOTHING, Facts, Memory, variable
from .syntax import Node, Place, children, constant, essence, type_of
from .values import Evaluator

WRAPPER_VARIABLE = "weft__wrapper"


def builds_call(node: Node) -> bool:
    if node.get("kind") != "StmtExpr":
        is_made = node.get("kind") in ("CallExpr", "CompoundLiteralExpr")
        return is_made and type_of(node, False).endswith("__call")
    statements = children(children(node)[0])
    return any(each.get("name") == WRAPPER_VARIABLE for s in statements for each in children(s))


class Walker(Evaluator):
    arrivals: dict[str | int, Memory]  # by label, loop or clean-up number
    breaks: list[Memory]
    continues: list[Memory]
    switches: list[Memory]
    learned = False
    defaults = 0

    def start(self, body: Node) -> Memory:
        """Gives what is known on entry."""
        return Memory(reachable=True)

    def settle(self, body: Node) -> None:
        entry, self.learned = self.start(body), True
        while self.learned:
            self.learned = self.past_begin = False
            self.memory, self.findings = entry.copy(), {}
            self.statement(body)
            self.finish()

    def check(self, body: Node) -> list[tuple[Place, str]]:
        self.arrivals, self.breaks, self.continues, self.switches = {}, [], [], []
        self.settle(body)
        return list(self.findings.values())

    def send(self, target: str | int, memory: Memory) -> None:
        self.learned |= self.arrivals.setdefault(target, Memory()).merge(memory)

    def receive(self, target: str | int) -> None:
        self.memory.merge(self.arrivals.get(target, Memory()))

    def leave(self) -> Memory:
        memory, self.memory = self.memory, Memory()
        return memory

    def declare(self, node: Node) -> Facts:
        """Gives the initial value of an automatic variable."""
        if node["kind"] != "VarDecl" or node.get("storageClass") in ("static", "extern"):
            return NOTHING
        self.locals.add(node["id"])
        cell, value = variable(node["id"], node["name"]), NOTHING
        self.memory.replace(cell, NOTHING)
        if "init" in node:
            value = self.value(next(n for n in children(node) if "valueCategory" in n))
            self.store([cell], value)
        return value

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
            self.memory.unset_at_exit = frozenset()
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
        # Only what the loop adds to this is a reason to walk again.
        self.arrivals[node["id"]] = self.memory.copy()
        self.breaks.append(Memory())
        self.continues.append(Memory())
        self.breaks[-1].merge(self.branch(before))
        self.statement(body)
        self.memory.merge(self.continues[-1])
        self.value(step)
        self.breaks[-1].merge(self.branch(after))
        self.send(node["id"], self.memory)
        self.continues.pop()
        self.memory = self.breaks.pop()

    def switch(self, subject: Node, body: Node) -> None:
        self.value(subject)
        if constant(subject) is None:
            self.memory.unset_at_exit = frozenset()
        outer_defaults = self.defaults
        self.switches.append(self.leave())
        self.breaks.append(Memory())
        self.statement(body)
        unmatched = self.switches.pop()
        if self.defaults == outer_defaults:
            self.memory.merge(unmatched)
        self.defaults = outer_defaults
        self.memory.merge(self.breaks.pop())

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
                self.receive(node["declId"])
                self.statement(inner[0])
            case "GotoStmt":
                self.send(node["targetLabelDeclId"], self.leave())
            case "IndirectGotoStmt" | "ReturnStmt":
                pass
            case "GCCAsmStmt":
                self.memory.forget_unset()
                self.value(node)
            case "AttributedStmt":
                self.statement(inner[-1])
            case _:
                self.value(node)
                if builds_call(essence(node)):
                    self.report(node, "", "this call never runs; await it or spawn it")

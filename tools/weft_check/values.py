"""Evaluates expressions: what they read and write, and where the pointers that they give lead."""

from collections.abc import Iterator

from . import functions
from .memory import (
    ASSIGNED,
    BORROWS,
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
    name_of,
    pointers_to,
    targets,
    variable,
)
from .syntax import (
    Node,
    Place,
    callee_name,
    children,
    constant,
    essence,
    is_number,
    place_of,
    points_to_const,
    type_of,
)

UNEVALUATED = ("UnaryExprOrTypeTraitExpr", "TypeTraitExpr", "OffsetOfExpr", "OpaqueValueExpr")
CURE = "keep it in the locals under self"
SOMEWHERE = "[?]"  # ends a cell that stands for an unknown element


def describe(cell: Cell) -> str:
    return f"the C local '{name_of(cell)}'" if name_of(cell) else "a temporary"


def whole(cell: Cell) -> Cell:
    return cell[: cell.index(SOMEWHERE)] if SOMEWHERE in cell else cell


class Evaluator:
    """Subclasses supply the statements, since those nest in expressions too."""

    def __init__(self) -> None:
        self.memory = Memory()
        self.findings: dict[tuple[int, str], tuple[Place, str]] = {}
        self.locals: set[str] = set()
        self.past_begin = False
        # Whatever has been given an uninitialised variable fills it without reading it.
        self.outputs = set(functions.OUTPUTS)

    def block(self, node: Node, gives_value: bool) -> Facts:
        raise NotImplementedError

    def report(self, node: Node, subject: str, message: str) -> None:
        if self.memory.reachable:
            self.findings.setdefault((place_of(node).line, subject), (place_of(node), message))

    def load(self, node: Node, cells: list[Cell]) -> Facts:
        facts = NOTHING.union(*(self.memory.read(whole(cell)) for cell in cells))
        for cell in cells:
            lost = [fact.line for fact in self.memory.read(whole(cell)) if fact.kind == LOST]
            if lost:
                message = f"{describe(cell)} is used across the await on line {max(lost)}"
                self.report(essence(node), cell[0], f"{message}; {CURE}")
        if is_number(node):
            return NOTHING
        for fact in sorted(fact for fact in facts if fact.kind == DANGLES):
            message = f"this points to {describe(fact.cell)} from before the await on line "
            self.report(node, fact.cell[0], f"{message}{fact.line}; keep that under self")
        return frozenset(fact for fact in facts if fact.kind in (POINTS, BORROWS))

    def store(self, cells: list[Cell], value: Facts, replaces: bool = True) -> None:
        for cell in cells:
            # Code above WEFT_BEGIN runs again at each resume, so what it stores is never lost.
            fragile = self.past_begin and not in_frame(cell)
            facts = value | {Fact(ASSIGNED)} if fragile else value
            if replaces and len(cells) == 1:
                self.memory.replace(whole(cell), facts)
            else:
                self.memory.add(whole(cell), facts)

    def fills(self, writer: tuple[str, int], cells: list[Cell]) -> bool:
        """Says whether `writer` gives these cells a whole new value."""
        local = [cell for cell in cells if not in_frame(cell)]
        if self.memory.reachable and local and not any(self.memory.read(c[:1]) for c in local):
            self.outputs.add(writer)
        return writer in self.outputs

    def reached(self, value: Facts) -> Iterator[Cell]:
        """Gives every cell that the value leads to, through any number of pointers."""
        seen, waiting = set(), targets(value)
        while waiting:
            cell = whole(waiting.pop())
            if cell not in seen:
                seen.add(cell)
                yield cell
                # Whoever is given the whole frame need not use every member.
                waiting += targets(self.memory.read(cell)) if cell != FRAME else []

    def outlives_suspension(self, node: Node, call: Facts) -> None:
        for cell in self.reached(call):
            if not in_frame(cell):
                message = f"a pointer to {describe(cell)} is passed to a call that outlives it"
                self.report(node, cell[0], f"{message}; {CURE}")

    def cells(self, node: Node) -> list[Cell]:
        """Gives the cells that an lvalue may be, as far as they are the function's own."""
        kind, inner = node["kind"], children(node)
        if kind == "ParenExpr" or node.get("opcode") == "__extension__":
            return self.cells(inner[0])
        if kind == "DeclRefExpr":
            named = node["referencedDecl"]
            return [variable(named["id"], named["name"])] if named["id"] in self.locals else []
        if kind == "MemberExpr":
            owners = targets(self.value(inner[0])) if node["isArrow"] else self.cells(inner[0])
            if type_of(inner[0]).removeprefix("const ").startswith("union ") or not node["name"]:
                return owners
            return [(*owner, node["name"]) for owner in owners]
        if kind == "ArraySubscriptExpr":
            arrays = targets(self.value(inner[0]) | self.value(inner[1]))
            index = constant(inner[1])
            return [(*array, SOMEWHERE if index is None else f"[{index}]") for array in arrays]
        if node.get("opcode") == "*" and kind == "UnaryOperator":
            return targets(self.value(inner[0]))
        if kind == "CompoundLiteralExpr":
            temporary = [variable(node["id"], "")]
            self.store(temporary, self.value(inner[0]))
            return temporary
        if node.get("valueCategory") == "lvalue":
            self.operands(node)
        else:
            self.value(node)
        return []

    def operands(self, node: Node) -> Facts:
        return NOTHING.union(*map(self.value, children(node)))

    def value(self, node: Node) -> Facts:
        kind, inner, opcode = node.get("kind", ""), children(node), node.get("opcode")
        if kind in UNEVALUATED or kind.endswith("Type"):
            return NOTHING
        if node.get("castKind") == "LValueToRValue":
            if essence(node).get("referencedDecl", {}).get("name") == "self":
                return pointers_to([FRAME])
            return self.load(node, self.cells(inner[0]))
        if node.get("castKind") == "ArrayToPointerDecay" or (opcode == "&" and len(inner) == 1):
            return pointers_to(self.cells(inner[0]))
        if kind == "GenericSelectionExpr":
            return self.value(children(next(n for n in inner if n.get("selected")))[-1])
        if kind == "StmtExpr":
            return self.block(inner[0], gives_value=True)
        if kind == "CallExpr":
            return self.call(node)
        if opcode == "=":
            value, cells = self.value(inner[1]), self.cells(inner[0])
            partly = any(SOMEWHERE in cell for cell in cells)
            self.store(cells, value, not partly or self.fills((node["id"], 0), cells))
            return value
        if kind == "CompoundAssignOperator" or opcode in ("++", "--"):
            cells = self.cells(inner[0])
            value = self.load(inner[0], cells)
            for operand in inner[1:]:
                self.value(operand)
            self.store(cells, value, not any(SOMEWHERE in cell for cell in cells))
            return value
        if opcode == ",":
            self.value(inner[0])
            return self.value(inner[1])
        if kind == "ConditionalOperator":
            self.value(inner[0])
            return self.operands({"inner": inner[1:]})
        if node.get("valueCategory") == "lvalue":
            self.cells(node)
            return NOTHING
        value = self.operands(node)
        if opcode in ("+", "-"):
            value = pointers_to([(*whole(cell), SOMEWHERE) for cell in targets(value)])
        return NOTHING if is_number(node) else value

    def call(self, node: Node) -> Facts:
        name, result_type = callee_name(node).removeprefix("__builtin_"), type_of(node, False)
        self.value(children(node)[0])
        arguments = children(node)[1:]
        values = [self.value(argument) for argument in arguments]
        if name in functions.SPAWNS:
            self.spawn(node, arguments, values, *functions.SPAWNS[name])
            return NOTHING
        if result_type.endswith("__call"):
            return self.build_call(name, result_type, arguments, values)
        if name == "weft__detach" and Fact(BORROWS) in self.load(arguments[0], targets(values[0])):
            self.report(node, "self", "this detaches a task that points into the frame; join it")

        for index, (argument, value) in enumerate(zip(arguments, values, strict=True)):
            self.lend((name, index), argument, [c for c in targets(value) if not in_frame(c)])
        index = functions.RESULT_POINTS_INTO.get(name, len(values))
        return values[index] if index < len(values) else NOTHING

    def lend(self, parameter: tuple[str, int], argument: Node, cells: list[Cell]) -> None:
        """A plain function gets a pointer to C locals."""
        if points_to_const(argument):
            self.load(argument, cells)
        elif self.fills(parameter, cells):
            self.store(cells, NOTHING, not any(SOMEWHERE in cell for cell in cells))
        else:
            self.load(argument, cells)
            self.store(cells, NOTHING, replaces=False)

    def build_call(self, name: str, kind: str, arguments: list[Node], values: list[Facts]) -> Facts:
        if name == "weft__join":
            self.store(targets(values[0]), NOTHING)
        held = NOTHING
        for argument, value in zip(arguments, values, strict=True):
            copied = functions.is_copied(name, kind, type_of(argument, False))
            held |= self.load(argument, targets(value)) if copied else value
        return held

    def spawn(
        self, node: Node, arguments: list[Node], values: list[Facts], call: int, handle: int | None
    ) -> None:
        held = self.load(arguments[call], [cell[:1] for cell in targets(values[call])])
        self.outlives_suspension(node, held)
        if handle is None:
            return
        borrows = any(map(in_frame, targets(held)))
        self.store(targets(values[handle]), frozenset([Fact(BORROWS)] if borrows else []))
        if borrows and constant(arguments[handle]) == 0:
            message = "a pointer into the frame is passed to a detached task, which may outlive it"
            self.report(node, "self", f"{message}; use a scope, or pass a copy")

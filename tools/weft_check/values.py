"""Evaluates expressions: what they read and write, and where the pointers that they give lead."""

from collections.abc import Callable, Iterator

from . import functions
from .memory import (
    ASSIGNED,
    BORROWS,
    DANGLES,
    FRAME,
    NOTHING,
    POINTS,
    Cell,
    Fact,
    Facts,
    Memory,
    in_frame,
    name_of,
    pointers_to,
    root_of,
    targets,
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
    is_number,
    points_to_const,
    type_of,
)

UNEVALUATED = ("UnaryExprOrTypeTraitExpr", "TypeTraitExpr", "OffsetOfExpr", "OpaqueValueExpr")
SOMEWHERE = "[?]"  # ends a cell that stands for an unknown element


def describe(cell: Cell) -> str:
    return f"the C local '{name_of(cell)}'" if name_of(cell) else "a temporary"


def whole(cell: Cell) -> Cell:
    return cell[: cell.index(SOMEWHERE)] if SOMEWHERE in cell else cell


def shape_of(node: Node) -> str:
    """Gives a text that is the same for two expressions that name the same object."""
    parts = ((n.get("referencedDecl", n).get("name"), n.get("value")) for n in descendants(node))
    return " ".join(str(name or value) for name, value in parts if name or value)


class Evaluator:
    """Subclasses supply the statements, which nest in expressions too, and what a style decides."""

    def __init__(self, locate: Callable[[Node], Place]) -> None:
        self.locate = locate
        self.memory = Memory()
        self.findings: dict[tuple[int, str], tuple[Place, str]] = {}
        self.locals: set[str] = set()
        self.past_begin = False
        # Whatever has been given an uninitialised variable fills it without reading it.
        self.outputs = set(functions.OUTPUTS)

    def block(self, node: Node, gives_value: bool) -> Facts:
        raise NotImplementedError

    def is_own(self, cell: Cell) -> bool:
        """Says whether the cell lasts across awaits, but no longer than the function."""
        raise NotImplementedError

    def parameter_name(self, node: Node) -> str:
        """Gives the name of the parameter that the expression is, if it is one."""
        raise NotImplementedError

    def judges_reads(self) -> bool:
        return self.past_begin

    def outlives_suspension(self, node: Node, call: Facts) -> None:
        """Hears of a call that will run after the function has suspended."""

    def lend_to_task(self, node: Node, cells: list[Cell]) -> None:
        """Hears of pointers given to a task that the function can wait for."""

    def report(self, node: Node, subject: str, message: str) -> None:
        self.report_at(self.locate(node), subject, message)

    def report_at(self, place: Place, subject: str, message: str) -> None:
        if self.memory.reachable:
            self.findings.setdefault((place.line, subject), (place, message))

    def suspend(self, node: Node) -> None:
        for _, line in sorted(self.memory.locks)[:1]:
            message = f"the thread's lock from line {line} is held across this await"
            self.report(node, "lock", f"{message}; unlock it first, or use a weft_mutex")
        # Another task may use the pointer while this one waits.
        self.memory.locks, self.memory.handed_out = frozenset(), frozenset()

    def is_address_in_frame(self, node: Node, value: Facts) -> bool:
        """A pointer that is loaded is not judged, since it may hold the address on no real path."""
        is_computed = essence(node).get("opcode") == "&" or type_of(essence(node)).endswith("]")
        return is_computed and any(map(self.is_own, targets(value)))

    def give_back(self, node: Node, result: Facts) -> None:
        if self.is_address_in_frame(node, result):
            self.report(node, "result", "this returns a pointer into the frame, which then ends")

    def finish(self) -> None:
        for name, place in self.memory.handed_out:
            message = f"this leaves a pointer into the frame in '*{name}', and the frame then ends"
            self.report_at(place, name, f"{message}; let the caller supply the memory")

    def store_through(self, node: Node, value: Facts) -> None:
        """Watches assignments of the form `*parameter = value`."""
        target = essence(children(node)[0])
        if target.get("opcode") == "*" and (name := self.parameter_name(children(target)[0])):
            self.take_back(name)
            if self.is_address_in_frame(children(node)[1], value):
                self.memory.handed_out |= {(name, self.locate(node))}

    def take_back(self, name: str) -> None:
        self.memory.handed_out = frozenset(h for h in self.memory.handed_out if h[0] != name)

    def check_set(self, node: Node, cells: list[Cell]) -> None:
        if len(cells) != 1 or not self.judges_reads():
            return
        root = root_of(cells[0])
        name = root[1] if root[1:] else name_of(root)
        if root in self.memory.unset:
            self.report(essence(node), name, f"'{name}' is read before it is set")
        elif root in self.memory.unset_at_exit:
            self.report(essence(node), name, f"this clean-up can run before '{name}' is set")
        self.memory.forget_unset(cells)

    def read(self, cell: Cell) -> Facts:
        return self.memory.read(whole(cell))

    def load(self, node: Node, cells: list[Cell]) -> Facts:
        if is_number(node):
            return NOTHING
        facts = NOTHING.union(*map(self.read, cells))
        for fact in sorted(fact for fact in facts if fact.kind == DANGLES):
            message = f"this points to {describe(fact.cell)} from before the await on line "
            self.report(node, fact.cell[0], f"{message}{fact.line}; keep that under self")
        return frozenset(fact for fact in facts if fact.kind in (POINTS, BORROWS))

    def store(self, cells: list[Cell], value: Facts, replaces: bool = True) -> None:
        self.memory.forget_unset(cells)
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
            self.check_set(node, cells := self.cells(inner[0]))
            return self.load(node, cells)
        if node.get("castKind") == "ToVoid" and essence(node).get("valueCategory") == "lvalue":
            self.memory.forget_unset(self.cells(essence(node)))
            return NOTHING
        if node.get("castKind") == "ArrayToPointerDecay" or (opcode == "&" and len(inner) == 1):
            self.memory.forget_unset(cells := self.cells(inner[0]))
            return pointers_to(cells)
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
            self.store_through(node, value)
            return value
        if kind == "CompoundAssignOperator" or opcode in ("++", "--"):
            self.check_set(inner[0], cells := self.cells(inner[0]))
            value = self.load(inner[0], cells)
            for operand in inner[1:]:
                self.value(operand)
            self.store(cells, value, not any(SOMEWHERE in cell for cell in cells))
            return value
        if opcode == ",":
            self.value(inner[0])
            return self.value(inner[1])
        if kind == "ConditionalOperator" or opcode in ("&&", "||"):
            return self.choose(node)
        if node.get("valueCategory") == "lvalue":
            self.memory.forget_unset(self.cells(node))
            return NOTHING
        value = self.operands(node)
        if opcode in ("+", "-"):
            value = pointers_to([(*whole(cell), SOMEWHERE) for cell in targets(value)])
        return NOTHING if is_number(node) else value

    def choose(self, node: Node) -> Facts:
        """Evaluates an operator of which some operand may be skipped."""
        condition, first, *second = children(node)
        self.value(condition)
        self.memory.unset_at_exit = frozenset()
        other, value = self.memory.copy(), self.value(first)
        self.memory, other = other, self.memory
        value |= self.operands({"inner": second})
        self.memory.merge(other)
        return NOTHING if is_number(node) else value

    def lock_or_unlock(self, node: Node, name: str, arguments: list[Node]) -> None:
        if functions.LOCKS.fullmatch(name):
            self.memory.locks |= {(shape_of(arguments[0]), self.locate(node).line)}
        elif self.memory.locks and functions.MAY_UNLOCK.search(name):
            shapes = list(map(shape_of, arguments))
            others = frozenset(lock for lock in self.memory.locks if lock[0] not in shapes)
            # A lock that it does not name in the same words may be any of them.
            self.memory.locks = others if others != self.memory.locks else frozenset()

    def call(self, node: Node) -> Facts:
        name, result_type = callee_name(node).removeprefix("__builtin_"), type_of(node, False)
        self.value(children(node)[0])
        arguments = children(node)[1:]
        values = [self.value(argument) for argument in arguments]
        self.lock_or_unlock(node, name, arguments)
        for argument in arguments if self.memory.handed_out else []:
            self.take_back(self.parameter_name(argument))
        if name in functions.WAITS_FOR_TASKS:
            self.memory.lent = frozenset()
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
        if handle is None or constant(arguments[handle]) != 0:
            self.lend_to_task(node, targets(held))
        if handle is None:
            return
        borrows = any(map(self.is_own, targets(held)))
        self.store(targets(values[handle]), frozenset([Fact(BORROWS)] if borrows else []))
        if borrows and constant(arguments[handle]) == 0:
            message = "a pointer into the frame is passed to a detached task, which may outlive it"
            self.report(node, "self", f"{message}; use a scope, or pass a copy")

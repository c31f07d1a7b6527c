"""Records what an expression reads, writes and lends, once it has no await left in it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import Enum, auto

from ..weft_check.functions import NEVER_KEEPS_POINTERS, RESULT_POINTS_INTO
from ..weft_check.syntax import Node, begin_of, callee_name, children, end_of, essence
from .frame import Variable
from .graph import Action, Run
from .mirrors import Mirrors
from .nodes import (
    CONDITIONALS,
    SELECTIONS,
    is_unevaluated,
    is_written_literal,
    operands,
    span,
)


class Use(Enum):
    """What is done with an lvalue. Anything but the first three may keep its address."""

    READ = auto()
    CHANGE = auto()
    SET = auto()
    LEND = auto()


@dataclass
class Residue:
    """What an expression does after its reads and writes, whose order is open."""

    blocks: list[Node] = field(default_factory=list)  # statement expressions
    replaced: list[Variable] = field(default_factory=list)
    literals: list[tuple[Node, Variable]] = field(default_factory=list)


def decayed_array(node: Node) -> Node | None:
    while node["kind"] == "ParenExpr" or node.get("castKind") in ("NoOp", "BitCast"):
        node = children(node)[0]
    return children(node)[0] if node.get("castKind") == "ArrayToPointerDecay" else None


class Residues(Mirrors):
    """Subclasses supply the statements, since those nest in expressions too."""

    hoisted: dict[str, Variable | Node | None]  # what stands for a node: a result, a part, nothing

    is_split = False

    def compound(self, node: Node, result: Variable | None = None, has_value: bool = False) -> None:
        raise NotImplementedError

    @contextmanager
    def splitting(self, is_split: bool = True) -> Iterator[None]:
        """Covers the parts of a full expression that will stand in braces of their own, which end
        the lives of temporary objects sooner than C does."""
        outer, self.is_split = self.is_split, self.is_split or is_split
        yield
        self.is_split = outer

    def evaluate(self, node: Node, is_certain: bool = True, is_wanted: bool = True) -> None:
        """Records a residue. Its reads come first and its replacements last, which is the order
        that keeps the most variables alive."""
        is_operator = node["id"] not in self.hoisted and node.get("opcode") in ("&&", "||", ",")
        if is_operator or node["kind"] == "ParenExpr":
            for number, operand in enumerate(children(node)):
                self.evaluate(operand, is_certain and (number == 0 or node["opcode"] == ","))
            return
        residue = Residue()
        if node["kind"] == "CallExpr" and node["id"] not in self.hoisted:
            self.scan_call(node, residue, is_certain, is_wanted)
        else:
            self.scan(node, Use.LEND, residue, is_certain)
        for block in residue.blocks:
            skipped = Run()
            self.graph.branch(skipped)
            self.intact_depth += 1
            self.compound(children(block)[0], has_value=True)
            self.intact_depth -= 1
            self.graph.label(skipped)
        for variable in residue.replaced:
            self.graph.assign(variable)
        for literal, variable in residue.literals:
            self.place_literal(literal, variable)

    def scan(self, node: Node, use: Use, residue: Residue, is_certain: bool) -> None:
        kind, opcode, cast = node["kind"], node.get("opcode"), node.get("castKind")
        if node["id"] in self.hoisted:
            stand_in = self.hoisted[node["id"]]
            if isinstance(stand_in, Variable):
                self.graph.record(Action.READ, stand_in)
            elif stand_in:
                self.scan(stand_in, Use.LEND, residue, is_certain)
            return
        if kind == "DeclRefExpr":
            if variable := self.variables.get(node["referencedDecl"]["id"]):
                self.use(variable, use, residue, is_certain)
            return
        if kind == "StmtExpr":
            if node["id"] not in self.outline.unevaluated_blocks:
                residue.blocks.append(node)
            return
        if kind == "CallExpr":
            self.scan_call(node, residue, is_certain, is_wanted=True)
            return
        if is_unevaluated(node):
            return

        inner = operands(node)
        uses = [Use.LEND] * len(inner)
        part = Use.CHANGE if use is Use.SET else use
        if kind == "ParenExpr":
            uses[0] = use
        elif cast in ("LValueToRValue", "ToVoid"):
            uses[0] = Use.READ
        elif kind == "MemberExpr" and not node["isArrow"]:
            uses[0] = part
        elif kind == "ArraySubscriptExpr" and inner[0].get("castKind") == "ArrayToPointerDecay":
            inner[0], uses[0] = children(inner[0])[0], part
            if use is Use.LEND and self.is_split:
                self.refuse_temporary_array(inner[0])
        elif opcode == "=":
            uses[0] = Use.SET
        elif opcode in ("++", "--") or kind == "CompoundAssignOperator":
            uses[0] = Use.CHANGE
        elif cast == "ArrayToPointerDecay" and self.is_split:
            self.refuse_temporary_array(inner[0])
        is_choice = opcode in ("&&", "||") or kind in CONDITIONALS
        for number, operand in enumerate(inner):
            is_optional = kind in SELECTIONS or (is_choice and number > 0)
            self.scan(operand, uses[number], residue, is_certain and not is_optional)
        if use is Use.LEND and is_written_literal(node):
            variable = self.add_variable(self.block_for_literals, "", node)
            variable.in_frame = self.is_split or self.is_debugged
            self.graph.lend(variable)
            self.literals.append(variable)
            residue.literals.append((node, variable))

    def scan_call(self, node: Node, residue: Residue, is_certain: bool, is_wanted: bool) -> None:
        if is_unevaluated(node):
            return
        name = callee_name(node).removeprefix("__builtin_")
        only_borrows = self.is_of_the_c_library(node) and not (
            is_wanted and name in RESULT_POINTS_INTO
        )
        for operand in operands(node):
            if only_borrows and (array := decayed_array(operand)):
                self.scan(array, Use.CHANGE, residue, is_certain)
            else:
                self.scan(operand, Use.LEND, residue, is_certain)

    def is_of_the_c_library(self, call: Node) -> bool:
        """Says whether the callee is one of the known functions, and not merely named like one."""
        callee = essence(children(call)[0]).get("referencedDecl", {})
        return (
            callee.get("kind") == "FunctionDecl"
            and bool(NEVER_KEEPS_POINTERS.fullmatch(callee["name"].removeprefix("__builtin_")))
            and self.source.is_from_system_header(callee["name"])
        )

    def use(self, variable: Variable, use: Use, residue: Residue, is_certain: bool) -> None:
        if use is Use.LEND:
            self.graph.lend(variable)
        if use in (Use.READ, Use.CHANGE):
            self.graph.record(Action.READ, variable)
        if use in (Use.CHANGE, Use.SET):
            self.graph.record(Action.WRITE, variable)
        if use is Use.SET and is_certain:
            residue.replaced.append(variable)

    def refuse_temporary_array(self, array: Node) -> None:
        """C keeps such an array until the end of the full expression, which is now in pieces."""
        if array["valueCategory"] != "lvalue":
            message = "this array is part of a temporary value; keep that value in a variable"
            raise self.source.mistake(begin_of(array), message)

    def place_literal(self, node: Node, variable: Variable) -> None:
        literal, copy = self.draft.read(*span(node)), self.for_its_type(node)

        def decide() -> str:
            if not variable.in_frame:
                return literal
            member = f"(void *)&{self.frame.pointer}->{variable.member}"
            check = self.frame.confirm(variable, f"*(__typeof__({copy}) *)0")
            size = f"({{ {check} sizeof({copy}); }})"
            filled = (
                f"__builtin_memcpy({member}, &{self.source.mark(begin_of(node))}{literal}, {size})"
            )
            return f"(*(__typeof__({copy}) *){filled}){self.source.mark(end_of(node))}"

        self.draft.replace(*span(node), self.draft.later(decide))

"""Rewrites expressions so that each await is a statement, since nothing may jump into one.

An expression is translated in two steps. `hoist` gives statements that do its awaits, and puts the
variables that hold their results in the awaits' places. `evaluate` then records what is left, the
*residue*, which never suspends. C leaves the order of most operands open, so doing the awaits first
is one of the orders that it allows. Where it does fix an order (`&&`, `||`, `?:`, the comma and
statement expressions), the whole operator is hoisted.
"""

from ..weft_check.keywords import awaited_call, is_suspend
from ..weft_check.syntax import Node, begin_of, children, end_of, type_of
from .frame import DISAGREEMENT, Variable
from .graph import Action, Run
from .nodes import (
    CONDITIONALS,
    SELECTIONS,
    is_arithmetic,
    is_void,
    operands,
    selected,
    span,
)
from .residues import Residues

NO_VALUE = "((void)0)"


def copy_bytes(to: str, source: str) -> str:
    """Unlike an assignment, this also works for arrays and for what is const."""
    return f"__builtin_memcpy((void *)&{to}, (const void *)&{source}, sizeof {source});"


class Expressions(Residues):
    def text(self, node: Node) -> str:
        return self.draft.quote(*span(node))

    def value(self, node: Node) -> tuple[str, str]:
        """Gives the statements that must come first, and the residue."""
        statements = self.hoist(node)
        with self.splitting(bool(statements)):
            self.evaluate(node)
        return statements, self.text(node)

    def effect(self, node: Node) -> str:
        """Gives statements that evaluate an expression whose value is not wanted."""
        statements = self.hoist(node, is_wanted=False)
        with self.splitting(bool(statements)):
            self.evaluate(node, is_wanted=False)
        return f"{{ {statements} (void)({self.text(node)}); }}"

    def hoist(self, node: Node, is_wanted: bool = True) -> str:
        if not self.outline.must_be_split(node):
            return ""
        with self.splitting():
            return self.hoist_parts(node, is_wanted)

    def hoist_parts(self, node: Node, is_wanted: bool) -> str:
        kind, opcode, inner = node["kind"], node.get("opcode"), operands(node)
        is_wanted = is_wanted and not is_void(node)
        if node["id"] in self.outline.suspensions:
            return self.hoist_suspension(node, is_wanted)
        if kind == "StmtExpr":
            declaration, result = self.temporary(node, is_wanted)
            self.compound(children(node)[0], result, has_value=True)
            return self.stand_in(node, result, declaration + self.text(children(node)[0]))
        if kind == "ParenExpr" or opcode == "__extension__" or node.get("castKind") == "ToVoid":
            return self.hoist(inner[0], is_wanted)
        if kind in SELECTIONS:
            return self.confirm_selection(node) + self.hoist(selected(node))
        if opcode == ",":
            statements = self.effect(inner[0]) + self.hoist(inner[1], is_wanted)
            self.draft.rewrite(*span(inner[0]), NO_VALUE)
            self.hoisted[node["id"]] = inner[1]
            return statements
        if self.outline.breaks_between(end_of(inner[0]), end_of(node)):
            if opcode in ("&&", "||"):
                return self.hoist_logical(node, inner[0], inner[1])
            if kind in CONDITIONALS:
                return self.hoist_conditional(node, inner, is_wanted)
        return "".join(map(self.hoist, inner))

    def stand_in(self, node: Node, result: Variable | None, statements: str) -> str:
        self.hoisted[node["id"]] = result
        self.draft.rewrite(*span(node), self.access(result) if result else NO_VALUE)
        return statements

    def temporary(self, node: Node, is_wanted: bool = True) -> tuple[str, Variable | None]:
        """Declares a variable for the node's value. The real compiler works out its type, unless
        that is a plain number, which `keep` then confirms."""
        if not is_wanted:
            return "", None
        variable = self.add_variable(self.block, "", node)
        if is_arithmetic(node) and node["kind"] not in CONDITIONALS:
            spelled = type_of(node)
        else:
            spelled = f"__typeof__(((void)0, {self.for_its_type(node)}))"

        def place() -> str:
            if variable.in_frame:
                return self.frame.confirm(variable, f"*({variable.local_type} *)0")
            return f"{variable.local_type} {variable.name};"

        declaration = f"typedef {spelled} {variable.local_type}; {self.draft.later(place)}"
        return self.source.mark(begin_of(node)) + declaration, variable

    def keep(self, result: Variable, node: Node, value: str, converts: bool = False) -> str:
        """Gives a statement that stores `value`, which has the type of `node`, in `result`."""
        self.graph.assign(result)
        given, kept = f"weft__given_{result.number}", self.access(result)
        if is_arithmetic(node):
            agrees, store = f"WEFT__IS({given}, {result.local_type})", f"{kept} = {given};"
        else:
            agrees, store = f"sizeof {given} == sizeof {kept}", copy_bytes(kept, given)
        if converts:
            return f"{{ {result.local_type} {given} = ({value}); {store} }}"
        check = f"_Static_assert({agrees}, {DISAGREEMENT});"
        return f"{{ __auto_type {given} = ((void)0, {value}); {check} {store} }}"

    def hoist_suspension(self, node: Node, is_wanted: bool) -> str:
        here = self.source.mark(begin_of(node))
        if is_suspend(node):
            self.suspend(node)
            return self.stand_in(node, None, f"{here}WEFT__SUSPEND();")
        declaration, result = self.temporary(node, is_wanted)
        with self.inner_block():
            statements, call = self.value(awaited_call(node))
        self.suspend(node)
        take = self.keep(result, node, "*weft__value") if result else "(void)0"
        made = f"__auto_type weft__awaitable = {call};{here}WEFT__AWAIT(weft__awaitable, {take});"
        made += self.refresh(begin_of(node))
        return self.stand_in(node, result, f"{declaration}{{ {statements}{here}{{ {made} }} }}")

    def suspend(self, node: Node) -> None:
        self.graph.record(Action.SUSPEND, self.block)
        self.defers.may_be_abandoned(begin_of(node))

    def hoist_logical(self, node: Node, left: Node, right: Node) -> str:
        declaration, result = self.temporary(node)
        assert result
        decided, done = Run(), Run()
        first, condition = self.value(left)
        self.graph.branch(decided)
        second, other = self.value(right)
        second += self.keep(result, node, f"({other}) ? 1 : 0")
        self.graph.jump(done)
        self.graph.label(decided)
        short = self.keep(result, node, "0" if node["opcode"] == "&&" else "1")
        self.graph.label(done)
        then, otherwise = (second, short) if node["opcode"] == "&&" else (short, second)
        choice = f"if ({condition}) {{ {then} }} else {{ {otherwise} }}"
        return self.stand_in(node, result, declaration + first + choice)

    def hoist_conditional(self, node: Node, inner: list[Node], is_wanted: bool) -> str:
        def arm(operand: Node) -> str:
            if not result:
                return self.effect(operand)
            statements, value = self.value(operand)
            return statements + self.keep(result, node, value, converts=True)

        declaration, result = self.temporary(node, is_wanted)
        second, done = Run(), Run()
        is_binary = node["kind"] == "BinaryConditionalOperator"
        first, condition = self.value(children(node)[0] if is_binary else inner[0])
        self.graph.branch(second)
        if is_binary:
            tested = f"weft__tested_{begin_of(node)}"
            first, condition = f"{first} __auto_type {tested} = ((void)0, {condition});", tested
            then = self.keep(result, node, tested, converts=True) if result else ""
        else:
            then = arm(inner[1])
        self.graph.jump(done)
        self.graph.label(second)
        otherwise = arm(inner[-1])
        self.graph.label(done)
        choice = f"{{ {first} if ({condition}) {{ {then} }} else {{ {otherwise} }} }}"
        return self.stand_in(node, result, declaration + choice)

    def confirm_selection(self, node: Node) -> str:
        """Asserts that the real compiler selects the operand whose awaits are hoisted."""
        subject, *choices = operands(node)
        text, done = self.source.text[begin_of(node) : begin_of(subject)], end_of(subject)
        text += self.for_its_type(subject)
        for choice in choices:
            text += self.unevaluated(done, begin_of(choice), [], done)
            text += str(int(choice is selected(node)))
            done = end_of(choice)
        return f"_Static_assert({text}), {DISAGREEMENT});"

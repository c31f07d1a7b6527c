"""Rewrites declarations.

A variable that stays on the stack keeps its declaration. For one in the frame, the declaration
survives inside `__typeof__`, where the real compiler checks it against the frame's member.
"""

import re
from typing import NamedTuple

from ..weft_check.declarations import count_specifiers, split_at_commas
from ..weft_check.source import Token
from ..weft_check.syntax import Node, begin_of, children, end_of
from .expressions import Expressions, copy_bytes
from .frame import Variable
from .graph import Action
from .nodes import has_attribute, initialiser, is_array, is_assignable_scalar, span

ALL_ZERO = re.compile(r"\{\s*0?\s*\}")


class Declarator(NamedTuple):
    node: Node
    variable: Variable | None
    statements: str  # that do the initialiser's awaits
    value: str  # what is left of the initialiser


class Declarations(Expressions):
    initial_literals: list[tuple[Variable, list[Variable]]]

    def declaration(self, node: Node) -> None:
        kinds = ("VarDecl", "FunctionDecl")
        declarators = [self.declarator(each) for each in children(node) if each["kind"] in kinds]
        if self.intact_depth or not any(each.variable for each in declarators):
            return
        original = self.draft.read(*span(node))

        def decide() -> str:
            if not any(d.statements or (d.variable and d.variable.in_frame) for d in declarators):
                return original
            return self.split(node, declarators) + self.source.mark(end_of(node))

        self.draft.replace(*span(node), self.draft.later(decide))

    def declarator(self, node: Node) -> Declarator:
        if node["kind"] != "VarDecl" or node.get("storageClass") in ("static", "extern"):
            return Declarator(node, None, "", "")
        value = initialiser(node)
        if self.intact_depth:
            if value:
                self.evaluate(value)
            return Declarator(node, None, "", "")

        declared = self.outline.declared[node["id"]]
        variable = self.variables[node["id"]] = self.add_variable(self.block, declared.name, node)
        if has_attribute(node, "AlignedAttr"):
            variable.spelling = None
        self.graph.record(Action.REPLACE, variable)
        # The graph knows nothing of what an array's bound reads.
        if node["id"] in self.outline.in_bounds:
            variable.in_frame = self.outline.breaks_between(declared.offset, declared.end)
        if not value:
            return Declarator(node, variable, "", "")

        literal_count = len(self.literals)
        with self.inner_block():
            statements, text = self.value(value)
        self.graph.assign(variable)
        self.initial_literals.append((variable, self.literals[literal_count:]))
        # The hoisted statements come before the declaration, where its name is not yet in scope.
        own_name = re.compile(rf"(?<![\w.>]){re.escape(declared.name)}\b|(?<!-)>{declared.name}\b")
        if statements and own_name.search(self.source.code, *span(value)):
            variable.in_frame = True
        return Declarator(node, variable, statements, text)

    def split(self, node: Node, declarators: list[Declarator]) -> str:
        """Gives a declaration for each declarator."""
        tokens = self.source.tokens(begin_of(node), end_of(node) - 1)
        count = count_specifiers(tokens)
        parts = split_at_commas(tokens[count:])
        if len(parts) != len(declarators) or not all(parts):
            raise self.source.mistake(begin_of(node), "declare these variables one at a time")
        words = [token for token in tokens[:count] if token.text not in ("register", "auto")]
        specifiers = " ".join(self.copy_of(token, token) for token in words)
        text = self.source.mark(begin_of(node))
        if any(token.text == "{" for token in words):
            # The type must be defined once, and in the user's own block.
            base = f"weft__base_{begin_of(node)}"
            text, specifiers = f"{text}typedef {specifiers} {base};", base
        for declarator, part in zip(declarators, parts, strict=True):
            equals = next((i for i, token in enumerate(part) if token.text == "="), len(part))
            head = f"{specifiers} {self.copy_of(part[0], part[equals - 1])}"
            if declarator.variable and declarator.variable.in_frame:
                text += self.move(declarator, declarator.variable, head)
            else:
                value = f" = {declarator.value}" if declarator.value else ""
                text += f"{declarator.statements} {head}{value};"
        return text

    def copy_of(self, first: Token, last: Token) -> str:
        return self.unevaluated(first.begin, last.end, [], first.begin)

    def move(self, declarator: Declarator, variable: Variable, head: str) -> str:
        node, value = declarator.node, initialiser(declarator.node)
        is_deduced = bool(re.search(r"\b__auto_type\b", head))
        # Only an array's length and a deduced type depend on the initialiser.
        if value and (is_deduced or not is_assignable_scalar(node)):
            name_offset = self.outline.declared[node["id"]].offset
            head += f" = {self.unevaluated(*span(value), [value], name_offset)}"
        here = self.source.mark(self.outline.declared[node["id"]].offset)
        check = here + self.frame.confirm(variable, variable.name)
        original = f"__typeof__(*({{ {head}; {check} &{variable.name}; }}))"
        text = f"{here}__attribute__((unused)) typedef {original} {variable.local_type};"
        text += self.declare_name(node, variable)
        if not value:
            return text
        return (
            f"{text} {{ {declarator.statements}{here}{self.initialise(declarator, is_deduced)} }}"
        )

    def initialise(self, declarator: Declarator, is_deduced: bool) -> str:
        node, variable, value = declarator.node, declarator.variable, initialiser(declarator.node)
        assert variable and value
        member, written = self.frame.access(variable), self.source.text[slice(*span(value))]
        if ALL_ZERO.fullmatch(written) or (written == '""' and is_array(node)):
            # A large array would otherwise need as much room on the stack.
            return f"__builtin_memset((void *)&{member}, 0, sizeof {member});"
        if is_assignable_scalar(node) and variable.spelling and not written.startswith("{"):
            return f"{member} = {declarator.value};"
        initial = f"weft__initial_{variable.number}"
        spelled = "__auto_type" if is_deduced else variable.local_type
        return f"{spelled} {initial} = {declarator.value}; {copy_bytes(member, initial)}"

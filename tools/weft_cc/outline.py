"""A first look at a function: where it suspends, what it declares, and what names refer to.

clang's tree leaves out the expressions inside types, such as the `n` in `typeof(n)` or `int a[n]`.
These *hidden* references are found among the tokens instead.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from ..weft_check.keywords import deferred_statement, is_await, is_suspend
from ..weft_check.plain import KEYWORD, Function, statement_end
from ..weft_check.source import NAME, Source
from ..weft_check.syntax import Node, begin_of, callee_name, children, end_of, offset_of
from .nodes import (
    SELECTIONS,
    has_attribute,
    is_expression,
    is_unevaluated,
    is_variably_modified,
    operands,
    selected,
)

LABELS = ("LabelStmt", "CaseStmt", "DefaultStmt")
ON_THE_STACK = re.compile(r"(__builtin_|_+)?(alloca\w*|(sig)?setjmp\w*|getcontext|vfork)")
UNEVALUATED_BEFORE = re.compile(
    r"(?<![\w$])_*(sizeof|typeof|[Aa]lignof|builtin_offsetof)_*\s*[*&]?\s*$"
)
# After one of these, a word is a member, a tag or a label.
WORD = re.compile(rf"((?:\.|->|\b(?:struct|union|enum|goto)\b)\s*)?({NAME})")


class Declared(NamedTuple):
    node: Node
    name: str
    offset: int  # of the name
    end: int  # of its scope


class Reference(NamedTuple):
    begin: int
    end: int
    declaration: str  # its identity in clang's tree


class Deferred(NamedTuple):
    node: Node
    end: int
    block_end: int


class Outline:
    def __init__(self, source: Source, function: Function) -> None:
        self.source = source
        self.body = function.body
        self.suspensions: set[str] = set()  # the identities of those that are evaluated
        self.breaks: list[int] = []  # their offsets, and those of the defers
        self.defers: list[Deferred] = []
        self.labels: dict[str, Node] = {}
        self.declared: dict[str, Declared] = {}
        self.local_names: set[str] = set()
        self.references: list[Reference] = []
        self.unevaluated_blocks: dict[str, Node] = {}
        self.hidden: set[str] = set()  # the declarations to which a type refers
        self.in_bounds: set[str] = set()  # those to which an array's bound refers
        self.refusals: list[tuple[int, str]] = []  # these hold if the function suspends or defers

        for parameter in function.parameters:
            self.declare(parameter, end_of(self.body))
        self.visit(self.body, end_of(self.body), is_evaluated=True)
        self.breaks.sort()
        self.find_hidden_references()
        self.references = sorted(set(self.references))
        self.refuse_what_needs_the_stack()

    def breaks_between(self, begin: int, end: int) -> bool:
        return bisect_left(self.breaks, begin) < bisect_left(self.breaks, end)

    def must_be_split(self, node: Node) -> bool:
        """Says whether code that jumps into the middle of this node is needed."""
        return self.breaks_between(begin_of(node), end_of(node))

    def declare(self, node: Node, scope_end: int) -> None:
        if name := node.get("name"):
            self.local_names.add(name)
            if node["kind"] not in ("RecordDecl", "EnumDecl", "LabelDecl"):
                token = self.source.token(offset_of(node["loc"]))
                self.declared[node["id"]] = Declared(node, token.text, token.begin, scope_end)
        if node["kind"] in ("RecordDecl", "EnumDecl"):
            for member in children(node):
                if member["kind"] in ("RecordDecl", "EnumDecl", "EnumConstantDecl"):
                    self.declare(member, scope_end)

    def visit(self, node: Node, scope_end: int, is_evaluated: bool) -> None:
        kind, inner = node["kind"], children(node)
        if is_expression(node):
            self.visit_expression(node, scope_end, is_evaluated)
            return
        if kind.endswith("Decl"):
            self.declare(node, scope_end)
            inner = list(filter(is_expression, inner)) if kind == "VarDecl" else []
        elif kind in ("CompoundStmt", "ForStmt"):
            scope_end = statement_end(self.source, node)
            if kind == "CompoundStmt" and is_evaluated:
                self.note_defers(node)
        elif kind == "LabelStmt":
            self.labels[node["declId"]] = node
        elif kind == "GCCAsmStmt" and "goto" in self.source.code[begin_of(node) : end_of(node)]:
            self.refusals.append((begin_of(node), "asm goto"))
        elif kind == "IndirectGotoStmt":
            self.refusals.append((begin_of(node), "a computed goto"))
        elif kind.endswith("Attr"):
            return
        for child in filter(None, inner):
            self.visit(child, scope_end, is_evaluated)

    def visit_expression(self, node: Node, scope_end: int, is_evaluated: bool) -> None:
        kind = node["kind"]
        if kind == "DeclRefExpr":
            identity = node["referencedDecl"]["id"]
            self.references.append(Reference(begin_of(node), end_of(node), identity))
        elif kind == "StmtExpr":
            if not is_evaluated:
                self.unevaluated_blocks[node["id"]] = node
            self.visit(children(node)[0], scope_end, is_evaluated)
        elif kind in SELECTIONS:
            for operand in operands(node):
                # The real compiler may select another operand. If that matters, splitting the
                # expression makes the translation assert that it does not.
                has_await = KEYWORD.search(self.source.code, begin_of(operand), end_of(operand))
                is_skipped = bool(has_await) and operand is not selected(node)
                self.breaks += [begin_of(node)] if is_skipped and is_evaluated else []
                self.visit(operand, scope_end, is_evaluated and not is_skipped)
        elif "argType" not in node:
            if is_evaluated and (is_await(node) or is_suspend(node)):
                self.suspensions.add(node["id"])
                self.breaks.append(begin_of(node))
            if kind == "CallExpr" and (found := ON_THE_STACK.fullmatch(callee_name(node))):
                self.refusals.append((begin_of(node), f"{found[2]}()"))
            is_evaluated = is_evaluated and not is_unevaluated(node)
            for operand in operands(node):
                self.visit_expression(operand, scope_end, is_evaluated)

    def note_defers(self, block: Node) -> None:
        for statement in children(block):
            while statement["kind"] in LABELS:
                statement = children(statement)[-1]
            if deferred_statement(statement):
                end = statement_end(self.source, statement)
                self.defers.append(Deferred(statement, end, end_of(block)))
                self.breaks.append(begin_of(statement))

    def visible(self, offset: int) -> Iterator[Declared]:
        """Gives the declarations whose names are in scope, the innermost first."""
        seen = set()
        for each in reversed(self.declared.values()):
            if each.offset < offset < each.end and each.name not in seen:
                seen.add(each.name)
                yield each

    def is_in_a_bound(self, offset: int) -> bool:
        """Says whether a hidden reference is inside square brackets, where it may be evaluated.
        Parentheses and the braces of a statement expression may lie between."""
        code, depth = self.source.code, 0
        if UNEVALUATED_BEFORE.search(code, offset - 40, offset):
            return False
        for index in range(offset - 1, begin_of(self.body), -1):
            depth += (code[index] in ")]}") - (code[index] in "([{")
            if depth < 0:
                if code[index] == "[" or UNEVALUATED_BEFORE.search(code, index - 40, index):
                    return code[index] == "["
                depth = 0
        return False

    def find_hidden_references(self) -> None:
        names = {each.name for each in self.declared.values()}
        known = {each.begin for each in self.references}
        known |= {each.offset for each in self.declared.values()}
        for word in WORD.finditer(self.source.code, begin_of(self.body), end_of(self.body)):
            begin, end = word.span(2)
            if word[1] or word[2] not in names or begin in known:
                continue
            named = next((each for each in self.visible(begin) if each.name == word[2]), None)
            if named and self.is_in_a_bound(begin):
                self.in_bounds.add(named.node["id"])
                self.references.append(Reference(begin, end, named.node["id"]))
            elif named:
                self.hidden.add(named.node["id"])

    def refuse_what_needs_the_stack(self) -> None:
        for each in self.declared.values():
            if each.node["kind"] == "ParmVarDecl" or not self.breaks_between(each.offset, each.end):
                continue
            where = "is in scope at an await or a defer"
            if is_variably_modified(each.node):
                message = f"'{each.name}' has a variable length, and {where}; give it a fixed one"
                raise self.source.mistake(each.offset, message)
            if has_attribute(each.node, "CleanupAttr"):
                message = f"'{each.name}' has a cleanup attribute, and {where}; use defer instead"
                raise self.source.mistake(each.offset, message)
        openmp = self.source.text.find("#pragma omp", begin_of(self.body), end_of(self.body))
        if openmp >= 0:
            raise self.source.mistake(openmp, "move this use of OpenMP into a plain function")
        if self.breaks and self.refusals:
            offset, what = self.refusals[0]
            message = f"a function that awaits or defers cannot use {what}; move it to a plain one"
            raise self.source.mistake(offset, message)

"""What the parts that rewrite one function have in common."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from ..weft_check.keywords import FRAME_MARKER, SITE_MARKER, TRIED_PREFIX
from ..weft_check.plain import Function, statement_end
from ..weft_check.source import Edit, Source
from ..weft_check.syntax import Node, begin_of, children, descendants, end_of
from .defers import Defers
from .draft import Draft
from .frame import Block, Frame, Variable
from .graph import Action, Graph
from .nodes import span, spell_at_file_scope
from .outline import LABELS, Outline

FUNCTION_NAME = re.compile(r"\b__(func|FUNCTION|PRETTY_FUNCTION)__\b")
# The return of a `try` inside a type must still compile. In an array's bound it would have to run,
# so a marker takes its place, at which the real compiler then stops.
HIDDEN_RETURN = re.compile(rf"\breturn(?=\s+{TRIED_PREFIX})")


class Style(NamedTuple):
    """What holds for all the functions of a file."""

    pointer: str  # the name of the pointer to the frame
    is_debugged: bool
    is_silenced: bool  # the compiler gives no warnings, not even those that pragmas make errors


class Context:
    def __init__(self, source: Source, function: Function, style: Style) -> None:
        self.is_debugged, self.is_silenced = style.is_debugged, style.is_silenced
        self.source, self.function = source, function
        self.outline = Outline(source, function)
        self.draft = Draft(source)
        self.frame = Frame(function.head.name, style.pointer)
        self.graph = Graph()
        self.defers = Defers(self.outline, self.draft, self.frame, self.graph)
        self.local_names = frozenset(self.outline.local_names)
        self.variables: dict[str, Variable] = {}  # by their declarations' identities
        self.block = self.frame.root
        # A macro may put braces around its arguments, which must not end their literals' lives.
        self.block_for_literals = self.frame.root
        self.literals: list[Variable] = []
        self.intact_depth = 0  # of statement expressions that stay expressions

        self.renamings = sorted(self.find_renamings())
        self.draft.edits = [edit for edit, _ in self.renamings]
        for block in reversed(self.outline.unevaluated_blocks.values()):
            self.draft.rewrite(*span(block), self.for_its_type(block))

    def find_renamings(self) -> Iterator[tuple[Edit, int]]:
        """Gives an edit for each word that may change, and the offset of what it names."""
        for begin, end, identity in self.outline.references:
            word = self.source.text[begin:end]
            if declared := self.outline.declared.get(identity):
                yield Edit(begin, end, self.reference(identity, word)), declared.offset
            elif word == FRAME_MARKER:
                yield Edit(begin, end, f"({self.frame.header})"), 0
            elif word == SITE_MARKER:
                yield Edit(begin, end, str(begin - begin_of(self.function.body))), 0
        body = span(self.function.body)
        for found in FUNCTION_NAME.finditer(self.source.code, *body):
            yield Edit(*found.span(), f'"{self.function.head.name}"'), 0
        for found in HIDDEN_RETURN.finditer(self.source.code, *body):
            yield Edit(*found.span(), "weft__await(), (void)"), 0

    def reference(self, identity: str, word: str) -> str:
        def decide() -> str:
            variable = self.variables.get(identity)
            return self.frame.access(variable) if variable else word

        return self.draft.later(decide)

    def access(self, variable: Variable) -> str:
        return self.draft.later(lambda: self.frame.access(variable))

    def add_variable(self, block: Block, name: str, typed: Node) -> Variable:
        return self.frame.add(block, name, spell_at_file_scope(typed, self.local_names))

    @contextmanager
    def inner_block(self, holds_literals: bool = False) -> Iterator[None]:
        outer = self.block, self.block_for_literals
        self.block = Block(self.block)
        if holds_literals and not self.intact_depth:
            self.block_for_literals = self.block
        self.graph.record(Action.ENTER, self.block)
        yield
        self.block, self.block_for_literals = outer

    def unevaluated(self, begin: int, end: int, nodes: list[Node], own_from: int) -> str:
        """Copies a range for use inside `__typeof__`. What is declared from `own_from` on is
        declared by the copy too, and so keeps its name. Statements that cannot affect a type are
        left out, since their jumps and labels would not compile."""
        copy = Draft(self.source)
        first, last = (bisect_left(self.renamings, ((at,),)) for at in (begin, end))
        copy.edits = [edit for edit, named in self.renamings[first:last] if named < own_from]
        # clang lists the first operand of `a ?: b` three times, and a block must be edited only
        # once, before those around it.
        blocks = {
            each["id"]: each
            for node in nodes
            for each in descendants(node)
            if each.get("kind") == "StmtExpr"
        }
        for block in reversed(blocks.values()):
            statements = children(children(block)[0])
            for each in statements:
                kept = each
                while kept["kind"] in LABELS:
                    kept = children(kept)[-1]
                stop = statement_end(self.source, each)
                if each is statements[-1] and "valueCategory" in kept:
                    copy.replace(begin_of(each), stop, copy.read(begin_of(kept), stop))
                elif each["kind"] != "DeclStmt":
                    copy.rewrite(begin_of(each), stop, "(void)0;")
                elif children(each)[0]["kind"] == "LabelDecl":
                    copy.rewrite(begin_of(each), stop, "")
        return copy.quote(begin, end)

    def for_its_type(self, node: Node) -> str:
        return self.unevaluated(begin_of(node), end_of(node), [node], begin_of(node))

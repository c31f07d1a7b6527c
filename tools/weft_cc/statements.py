"""Rewrites statements. One that has no await, and no jump past a defer, keeps its text."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

from ..weft_check.keywords import TRIED_PREFIX, before_deferring, deferred_statement
from ..weft_check.plain import statement_end
from ..weft_check.syntax import Node, begin_of, children, constant, end_of, essence
from .declarations import Declarations
from .defers import Target
from .expressions import copy_bytes
from .frame import Variable
from .graph import Run
from .nodes import is_assignable_scalar, is_expression, never_returns
from .outline import LABELS


@dataclass
class Switch:
    offset: int
    dispatch: Run
    has_default: bool = False


@dataclass
class Loop:
    next_turn: Target
    continues_by_goto: bool


def may_follow(node: Node) -> bool:
    """Says whether code may be added beside a statement. `__label__` must start its block, and a
    deliberate fall must stand just before the next case."""
    while node["kind"] in LABELS:
        node = children(node)[-1]
    kinds = [each.get("kind") for each in children(node)]
    return "LabelDecl" not in kinds and "FallThroughAttr" not in kinds


class Statements(Declarations):
    labels: dict[str, Target]
    switches: list[Switch]
    # None stands for the head of a loop, where gcc and clang disagree about what is left.
    breaks: list[Target | None]
    loops: list[Loop | None]

    def extent(self, node: Node) -> tuple[int, int]:
        return begin_of(node), statement_end(self.source, node)

    def rewrite(self, node: Node, text: str) -> None:
        self.draft.rewrite(*self.extent(node), f"{{ {text} }}")

    def quote(self, node: Node) -> str:
        return self.draft.quote(*self.extent(node))

    def label_after(self, node: Node, target: Target) -> None:
        if target.is_named:
            self.rewrite(node, f"{self.quote(node)} {target.label()}")

    def refresh_before(self, node: Node) -> None:
        """Starts a statement that control reaches from a condition or a label."""
        if node["kind"] != "CompoundStmt" and (refresh := self.refresh(begin_of(node))):
            self.rewrite(node, refresh + self.quote(node))

    def refresh_after(self, begin: int, end: int) -> None:
        if refresh := self.refresh(end):
            self.draft.replace(begin, end, self.draft.read(begin, end) + refresh)

    def substatement(self, node: Node) -> None:
        self.statement(node)
        self.refresh_before(node)

    def statement(self, node: Node) -> None:
        inner = children(node)
        match node["kind"]:
            case "CompoundStmt":
                self.compound(node, holds_literals=True)
            case "DeclStmt":
                self.declaration(node)
            case "IfStmt":
                self.choice(node, *inner)
            case "WhileStmt" if deferred := deferred_statement(node):
                self.defer(node, deferred)
            case "WhileStmt":
                self.loop(node, {}, inner[0], {}, inner[1])
            case "ForStmt":
                with self.inner_block(holds_literals=True):
                    self.loop(node, inner[0], inner[2], inner[3], inner[4])
            case "DoStmt":
                self.do_loop(node, *inner)
            case "SwitchStmt":
                self.switch(node, *inner)
            case "CaseStmt" | "DefaultStmt" | "LabelStmt":
                self.label(node)
                self.statement(inner[-1])
                if inner[-1]["kind"] not in LABELS:
                    self.refresh_before(inner[-1])
            case "AttributedStmt":
                self.statement(inner[-1])
            case "BreakStmt" | "ContinueStmt" | "GotoStmt":
                self.jump(node)
            case "ReturnStmt":
                self.leave(node, inner[0] if inner else None)
            case "GCCAsmStmt" | "IndirectGotoStmt":
                statements = "".join(map(self.hoist, inner))
                for operand in inner:
                    self.evaluate(operand)
                if statements:
                    self.rewrite(node, statements + self.quote(node))
            case "NullStmt":
                pass
            case _ if is_expression(node):
                self.expression(node)
            case kind:
                raise self.source.mistake(begin_of(node), f"weft-cc cannot translate a {kind}")

    def expression(self, node: Node) -> None:
        if self.outline.must_be_split(node):
            with self.inner_block():
                self.rewrite(node, self.effect(node))
        else:
            self.evaluate(node, is_wanted=False)
        if never_returns(node):
            self.graph.current = None

    def compound(
        self,
        node: Node,
        result: Variable | None = None,
        has_value: bool = False,
        holds_literals: bool = False,
    ) -> None:
        """The block of a statement expression may have a `result` for its last value."""
        statements, closing = children(node), end_of(node) - 1
        after = self.defers.target(begin_of(node))
        if statements and statements[0]["kind"] not in LABELS and may_follow(statements[0]):
            self.refresh_after(begin_of(node), begin_of(node) + 1)
        with self.inner_block(holds_literals):
            for each in statements:
                if each is statements[-1] and has_value:
                    self.last_statement(each, result)
                else:
                    self.statement(each)
                    if self.graph.current and may_follow(each):
                        self.refresh_after(*self.extent(each))
            if not self.graph.current:
                ending = ""
            elif node is not self.function.body:
                ending = self.defers.jump(closing, after)
            elif self.is_void:
                ending = self.defers.finish(closing)
            else:
                # Running off the end without a result is left for the real compiler to refuse.
                ending = "weft__run_off_the_end();" if self.is_silenced else ""
        self.graph.join(after.run)
        if ending:
            self.draft.rewrite(closing, closing + 1, ending + "}")
        self.label_after(node, after)

    def last_statement(self, node: Node, result: Variable | None) -> None:
        while node["kind"] in LABELS:
            self.label(node)
            node = children(node)[-1]
        if result:
            with self.inner_block():
                statements, value = self.value(node)
            self.rewrite(node, statements + self.keep(result, node, value))
        elif not is_expression(node):
            self.statement(node)
        elif self.intact_depth:
            self.evaluate(node)
        else:
            with self.inner_block():
                self.rewrite(node, self.effect(node))

    @cached_property
    def is_void(self) -> bool:
        result = self.function.head.result
        return result == "void" or f"typedef void {result};" in self.source.code

    def tested(self, condition: Node) -> tuple[str, str]:
        with self.inner_block():
            return self.value(condition)

    def choice(self, node: Node, condition: Node, then: Node, other: Node | None = None) -> None:
        otherwise, done = Run(), Run()
        statements, _ = self.tested(condition)
        self.graph.branch(otherwise)
        self.substatement(then)
        self.graph.jump(done)
        self.graph.label(otherwise)
        if other:
            self.substatement(other)
        self.graph.join(done)
        if statements:
            self.rewrite(node, statements + self.quote(node))

    @contextmanager
    def inside_loop(self, done: Target | None, loop: Loop | None) -> Iterator[None]:
        self.breaks.append(done)
        self.loops.append(loop)
        yield
        self.breaks.pop()
        self.loops.pop()

    def loop_test(self, condition: Node, done: Target) -> str:
        """Gives statements that leave the loop unless the condition holds."""
        if not condition:
            return ""
        with self.inside_loop(None, None):
            statements, value = self.tested(condition)
        if not (condition["kind"] == "IntegerLiteral" and constant(condition)):
            self.graph.branch(done.run)
        return f"{{ {statements} if (!({value})) break; }}"

    def loop_body(self, body: Node, done: Target, continues_by_goto: bool) -> None:
        loop = Loop(self.defers.target(begin_of(body)), continues_by_goto)
        with self.inside_loop(done, loop):
            self.substatement(body)
        self.graph.label(loop.next_turn.run)
        self.label_after(body, loop.next_turn)

    def loop(self, node: Node, first: Node, condition: Node, step: Node, body: Node) -> None:
        is_split = any(part and self.outline.must_be_split(part) for part in (condition, step))
        top, done = Run(), self.defers.target(begin_of(node))
        if first:
            self.statement(first)
        own = list(self.block.variables) if first else []
        self.graph.label(top)
        with self.splitting(is_split):
            test = self.loop_test(condition, done)
        self.loop_body(body, done, continues_by_goto=is_split and bool(step))
        with self.inside_loop(None, None), self.inner_block(), self.splitting(is_split):
            advance = self.effect(step) if step else ""
        self.graph.jump(top)
        self.graph.join(done.run)

        begin, end = self.extent(node)
        start = self.quote(first) if first else ""
        if is_split:
            self.rewrite(node, f"{start} for (;;) {{ {test} {self.quote(body)} {advance} }}")
        elif first:
            original = self.draft.read(begin, end)
            rest = self.draft.quote(statement_end(self.source, first), end)
            apart = f"{{ {start} for (;{rest} }}{self.source.mark(end)}"
            must_part = self.outline.must_be_split(first)

            def decide() -> str:
                return apart if must_part or any(each.in_frame for each in own) else original

            self.draft.replace(begin, end, self.draft.later(decide))
        self.label_after(node, done)

    def do_loop(self, node: Node, body: Node, condition: Node) -> None:
        is_split = self.outline.must_be_split(condition)
        top, done = Run(), self.defers.target(begin_of(node))
        self.graph.label(top)
        self.loop_body(body, done, continues_by_goto=is_split)
        test = self.loop_test(condition, done)
        runs_once = condition["kind"] == "IntegerLiteral" and not constant(condition)
        self.graph.jump(done.run if runs_once else top)
        self.graph.join(done.run)
        if is_split:
            self.rewrite(node, f"for (;;) {{ {self.quote(body)} {test} }}")
        self.label_after(node, done)

    def switch(self, node: Node, subject: Node, body: Node) -> None:
        statements, _ = self.tested(subject)
        switch = Switch(begin_of(node), Run())
        done = self.defers.target(begin_of(node))
        self.graph.label(switch.dispatch)
        self.graph.current = None
        self.switches.append(switch)
        self.breaks.append(done)
        self.statement(body)
        self.breaks.pop()
        self.switches.pop()
        if not switch.has_default:
            switch.dispatch.successors.append(done.run)
            done.run.is_entered = True
        self.graph.join(done.run)
        if statements:
            self.rewrite(node, statements + self.quote(node))
        self.label_after(node, done)

    def label(self, node: Node) -> None:
        if node["kind"] != "LabelStmt":
            switch, run = self.switches[-1], Run()
            self.defers.check_jump(switch.offset, begin_of(node), begin_of(node))
            switch.has_default |= node["kind"] == "DefaultStmt"
            switch.dispatch.successors.append(run)
            self.graph.label(run)
            return
        target = self.labels[node["declId"]]
        self.graph.label(target.run)
        # A deferred statement may be out of a local label's scope, so it uses a second name.
        second = self.draft.later(lambda: target.label().rstrip(";"))
        begin, end = self.source.token(begin_of(node))[1:]
        self.draft.replace(begin, end, f"{second}{self.source.text[begin:end]}")

    def jump(self, node: Node) -> None:
        origin, by_goto, unused = begin_of(node), False, ""
        if node["kind"] == "GotoStmt":
            target: Target | None = self.labels[node["targetLabelDeclId"]]
            unused = f"if (0) {self.draft.read(*self.extent(node))}"
        elif node["kind"] == "BreakStmt":
            target = self.breaks[-1]
        else:
            loop = self.loops[-1]
            target, by_goto = (loop.next_turn, loop.continues_by_goto) if loop else (None, False)
        if not target:
            raise self.source.mistake(origin, "this cannot jump out of a defer or a loop's head")
        if text := self.defers.jump(origin, target):
            self.rewrite(node, f"{text} {unused}")
        elif by_goto:
            self.rewrite(node, target.go())

    def leave(self, node: Node, value: Node | None) -> None:
        text, result = "", f"{self.frame.pointer}->weft__result"
        with self.inner_block():
            if value and self.is_void:
                text = self.effect(value)
            elif value:
                text, given = self.value(value)
                text += self.source.mark(begin_of(node))
                if (
                    essence(value)
                    .get("referencedDecl", {})
                    .get("name", "")
                    .startswith(TRIED_PREFIX)
                ):
                    text += f"WEFT__CHECK_ERROR_RESULT({result}); "
                    given = f"(__typeof__({result})){given}"
                if is_assignable_scalar(value):
                    text += f"{result} = ({given});"
                else:
                    text += f"__typeof__({result}) weft__returned_{begin_of(node)} = ({given});"
                    text += copy_bytes(result, f"weft__returned_{begin_of(node)}")
            elif not self.is_void:
                raise self.source.mistake(begin_of(node), "this function must return a value")
        self.rewrite(node, text + self.defers.finish(begin_of(node)))

    def defer(self, node: Node, deferred: Node) -> None:
        if node["id"] not in self.defers.by_node:
            message = "this waits for the end of its block, so it must stand directly in braces"
            raise self.source.mistake(begin_of(node), message)
        with self.inner_block():
            first = self.effect(opening) if (opening := before_deferring(node)) else ""
        self.block.note_defer()
        after = self.defers.begin(node)
        with self.inside_loop(None, None):
            self.substatement(deferred)
        here = self.source.mark(begin_of(node))
        self.rewrite(node, first + here + self.defers.end(node, after, self.quote(deferred)))

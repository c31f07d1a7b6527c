"""Deferred statements, and the jumps that must run them.

No jump may pass a defer, so those that are *armed* at any point follow from the text: they form a
chain from the innermost outwards. Each statement is translated once, in place, under a label. A
jump that leaves some of them notes its destination in a variable and goes to the innermost. At its
end, each either goes to that destination or on to the next in the chain. Destination 0 is the end
of the function.

An abandoned function is resumed at its exit, which cannot know where it had suspended. So the
frame's header holds the number of the innermost armed defer.
"""

from dataclasses import dataclass, field

from ..weft_check.syntax import Node, begin_of
from .draft import Draft
from .frame import Frame, Variable
from .graph import Action, Graph, Run
from .outline import Outline

FINISH = "return (weft__step){0};"


@dataclass(eq=False)
class Target:
    """A place to which control may jump."""

    number: int
    offset: int  # where the same defers are armed
    run: Run
    is_named: bool = False  # some goto uses its label

    def go(self) -> str:
        self.is_named = True
        return f"goto weft__to_{self.number};"

    def label(self) -> str:
        return f"weft__to_{self.number}:;" if self.is_named else ""


@dataclass(eq=False)
class Defer:
    number: int
    begin: int
    end: int
    block_end: int
    entry: Run
    exit: Run
    destinations: list[Target] = field(default_factory=list)  # of jumps that run no more defers
    is_armed_at_a_suspension: bool = False

    def go(self) -> str:
        return f"goto weft__deferred_{self.number};"


class Defers:
    def __init__(self, outline: Outline, draft: Draft, frame: Frame, graph: Graph) -> None:
        self.source, self.draft, self.frame, self.graph = outline.source, draft, frame, graph
        written = sorted(outline.defers, key=lambda each: each.end)
        self.by_node = {
            each.node["id"]: Defer(
                number,
                begin_of(each.node),
                each.end,
                each.block_end,
                Run(),
                Run(),
            )
            for number, each in enumerate(written, 1)
        }
        self.all = list(self.by_node.values())
        self.target_count = 0
        # A deferred statement may have defers of its own, so each depth has its own variable.
        depths = {len(self.around(each.begin)) for each in self.all}
        self.destination = [frame.add(frame.root, "", "unsigned") for _ in depths]

    def target(self, offset: int) -> Target:
        self.target_count += 1
        return Target(self.target_count, offset, Run())

    def armed(self, offset: int) -> list[Defer]:
        return [each for each in self.all if each.end <= offset < each.block_end]

    def around(self, offset: int) -> list[Defer]:
        return [each for each in self.all if each.begin < offset < each.end]

    def is_read(self, variable: Variable) -> bool:
        return any(each.destinations and self.variable_of(each) is variable for each in self.all)

    def variable_of(self, defer: Defer) -> Variable:
        return self.destination[len(self.around(defer.begin))]

    def note(self, variable: Variable, number: int) -> str:
        return self.draft.later(
            lambda: f"{self.frame.access(variable)} = {number};" if self.is_read(variable) else ""
        )

    def check_jump(self, origin: int, target: int, blamed: int) -> None:
        if self.around(origin) != self.around(target):
            raise self.source.mistake(blamed, "control cannot jump into or out of a defer")
        for passed in self.armed(target):
            if passed not in self.armed(origin):
                line = self.source.place(passed.begin).line
                message = f"this jumps past the defer on line {line}; give that a block of its own"
                raise self.source.mistake(blamed, message)

    def jump(self, origin: int, target: Target) -> str:
        """Gives the code for a jump that leaves some defers. For any other it gives nothing."""
        self.check_jump(origin, target.offset, origin)
        left = self.armed(origin)[len(self.armed(target.offset)) :]
        if not left:
            self.graph.jump(target.run)
            return ""
        if target not in left[0].destinations:
            left[0].destinations.append(target)
            left[0].exit.successors.append(target.run)
            target.run.is_entered = target.is_named = True
        variable = self.variable_of(left[0])
        self.graph.assign(variable)
        self.graph.jump(left[-1].entry)
        return self.note(variable, target.number) + left[-1].go()

    def finish(self, origin: int) -> str:
        """Gives the code that ends the function."""
        if self.around(origin):
            raise self.source.mistake(origin, "a defer cannot return, so it cannot use try either")
        if not (armed := self.armed(origin)):
            self.graph.current = None
            return FINISH
        self.graph.assign(self.destination[0])
        self.graph.jump(armed[-1].entry)
        return self.note(self.destination[0], 0) + armed[-1].go()

    def may_be_abandoned(self, offset: int) -> None:
        if armed := self.armed(offset):
            armed[-1].is_armed_at_a_suspension = True
            goes_on, abandoned = Run(), Run()
            self.graph.branch(goes_on)
            self.graph.label(abandoned)
            for variable in self.destination:
                self.graph.assign(variable)
            self.graph.jump(armed[-1].entry)
            self.graph.label(goes_on)

    def begin(self, node: Node) -> Run:
        """Starts recording a deferred statement. Gives where the code after the defer goes on."""
        after = Run()
        self.graph.jump(after)
        self.graph.label(self.by_node[node["id"]].entry)
        return after

    def end(self, node: Node, after: Run, statement: str) -> str:
        """Gives the code that arms the defer, with the deferred statement out of its way."""
        defer, header = self.by_node[node["id"]], self.frame.header
        outer = next(reversed(self.armed(defer.begin)), None)
        self.graph.label(defer.exit)
        if outer:
            defer.exit.successors.append(outer.entry)
        self.graph.current = None
        self.graph.label(after)

        unshield = f"weft__end_deferred({header});"
        onwards = outer.go() if outer else unshield + FINISH

        def dispatch() -> str:
            variable = self.frame.access(self.variable_of(defer))
            leave = "" if self.around(defer.begin) else unshield
            tests = (
                f"if ({variable} == {t.number}) {{ {leave} {t.go()} }}" for t in defer.destinations
            )
            return " ".join(tests)

        return (
            f"weft__arm_deferred({header}, {defer.number}); if (0) {{ "
            f"weft__deferred_{defer.number}: __attribute__((unused)); "
            f"weft__begin_deferred({header}, {outer.number if outer else 0}); {{{statement}}}"
            f"{self.source.mark(defer.end - 1)}{self.draft.later(dispatch)} {onwards} }}"
        )

    def complete_graph(self) -> None:
        for defer in self.all:
            if defer.destinations:
                defer.exit.actions.append((Action.READ, self.variable_of(defer)))

    def declare_variables(self) -> str:
        needed = [each for each in self.destination if self.is_read(each) and not each.in_frame]
        return "".join(f"unsigned {each.name} = 0; " for each in needed)

    def abandon(self) -> str:
        """Gives the code that runs when a callee's frame could not be allocated."""
        if not self.all:
            return FINISH
        header = self.frame.header
        return (
            "".join(self.note(variable, 0) for variable in self.destination)
            + "".join(
                f"if (weft__innermost_deferred({header}) == {each.number}) {{ {each.go()} }} "
                for each in self.all
                if each.is_armed_at_a_suspension
            )
            + f"weft__end_deferred({header}); {FINISH}"
        )

"""Lets a debugger print a variable by its own name although it is in the frame.

C has no way to give one object two names. So in a build for debugging, each such variable has a
*mirror*: a local of its name, which the program never reads. A small variable's mirror is a copy,
taken again wherever a statement may start. A large one's is a pointer, through which a debugger
reaches elements and members just as it would reach the variable's own.
"""

from ..weft_check.syntax import Node, end_of
from .context import Context
from .frame import Variable
from .nodes import is_array

LARGEST_COPY = 256
# Code on line 0 belongs to no line, so stepping and breakpoints pass over it.
NOWHERE = "\n# 0\n"


class Mirrors(Context):
    def shown_by_name(self, node: Node, variable: Variable) -> str:
        """Gives the expression that the variable's name stands for: itself, or a pointer."""
        member = self.frame.access(variable)
        if node["id"] in self.outline.hidden:
            return member
        pointer = f"&{member}[0]" if is_array(node) and node["kind"] == "VarDecl" else f"&{member}"
        is_small = f"sizeof {member} <= {LARGEST_COPY}"
        held_pointer = f"(__typeof__({pointer})){{{pointer}}}"
        return f"__builtin_choose_expr({is_small}, {member}, {held_pointer})"

    def declare_name(self, node: Node, variable: Variable) -> str:
        """Declares the name of a variable in the frame, for a debugger or for the types that refer
        to it. Those never evaluate it."""
        if not self.is_debugged and node["id"] not in self.outline.hidden:
            return ""
        spelled = f"__typeof__({self.shown_by_name(node, variable)})"
        return f"__attribute__((unused)) {spelled} {variable.name};"

    def refresh(self, offset: int) -> str:
        """Gives code that brings the mirrors that are in scope up to date."""
        if not self.is_debugged or self.intact_depth:
            return ""

        def decide() -> str:
            # A variable has no mirror until its initialiser is done.
            nodes = (each.node for each in self.outline.visible(offset))
            copies = "".join(self.copy(node) for node in nodes if end_of(node) <= offset)
            return NOWHERE + copies + self.source.mark(offset) if copies else ""

        return self.draft.later(decide)

    def copy(self, node: Node) -> str:
        variable = self.variables.get(node["id"])
        if not variable or not variable.in_frame:
            return ""
        name, shown = variable.name, self.shown_by_name(node, variable)
        return f"__builtin_memcpy((void *)&{name}, (const void *)&{shown}, sizeof {name});"

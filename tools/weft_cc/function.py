"""Translates one async function into what WEFT_ASYNC would have been given."""

from ..weft_check.plain import Function
from ..weft_check.source import Edit, Source
from ..weft_check.syntax import begin_of, end_of
from .context import Style
from .nodes import has_attribute, is_variably_modified
from .statements import Statements


class Translation(Statements):
    def __init__(self, source: Source, function: Function, style: Style) -> None:
        super().__init__(source, function, style)
        self.hoisted, self.initial_literals = {}, []
        self.switches, self.breaks, self.loops = [], [], []
        self.labels = {
            identity: self.defers.target(begin_of(label))
            for identity, label in self.outline.labels.items()
        }
        for node, parameter in zip(function.parameters, function.head.parameters, strict=True):
            self.variables[node["id"]] = self.frame.add_parameter(parameter.name)
        self.statement(function.body)
        self.place_variables()

    def place_variables(self) -> None:
        self.defers.complete_graph()
        kept = self.graph.kept_bits()
        for variable in self.frame.variables:
            variable.in_frame |= bool(kept & variable.bit)
        # A defer may reach these through a pointer, but clang ends their lives at the jump to it.
        for variable in self.frame.root.late_variables():
            variable.in_frame |= variable.is_lent
        self.keep_on_the_stack()
        # The initialiser of a variable in the frame gets braces, which end its literals' lives.
        for variable, literals in self.initial_literals:
            for literal in literals:
                literal.in_frame |= variable.in_frame
        self.frame.name_members()

    def keep_on_the_stack(self) -> None:
        """Deals with what cannot move. No await or defer is in the scope of such a variable, but
        control may go back to an earlier one in its block."""
        for identity, variable in self.variables.items():
            declared = self.outline.declared.get(identity)
            if not declared or declared.node["kind"] != "VarDecl" or not variable.in_frame:
                continue
            if has_attribute(declared.node, "CleanupAttr"):
                variable.in_frame = False  # Its clean-up has run by then.
            elif is_variably_modified(declared.node):
                message = f"'{declared.name}' has a variable length; give it a block of its own"
                raise self.source.mistake(declared.offset, message)

    def prologue(self) -> str:
        text = f"(void){self.frame.pointer}; {self.defers.declare_variables()}"
        for node in self.function.parameters:
            text += self.declare_name(node, self.variables[node["id"]])
        if self.outline.suspensions:
            text += f"WEFT__RESUME_OR({self.defers.abandon()})"
        return text

    def edit(self) -> Edit:
        head, body = self.function.head, self.function.body
        begin = begin_of(self.function.node)
        linkage = "static" if head.is_static else ""
        opening = (
            f"WEFT__DEFINE({linkage}, {head.signature}, ({self.frame.layout(self.frame.root)}))"
        )
        code = f"{self.prologue()}{self.quote(body)}"
        if any(defer.destinations for defer in self.defers.all):
            code = f"WEFT__IGNORE_IMPOSSIBLE_PATHS {code} WEFT__HEED_ALL_PATHS"
        mark = self.source.mark
        text = f"{mark(begin)}{opening}{mark(begin_of(body))}{{ {code}{mark(end_of(body) - 1)}}}"
        return Edit(begin, end_of(body), self.draft.fill(text) + mark(end_of(body)))

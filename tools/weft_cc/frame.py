"""Variables, the blocks that own them, and the layout of those that go in the frame."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

PROBE_PREFIX = "weft__measure_"
DISAGREEMENT = '"weft-cc: this compiler and clang disagree about a type here"'


class Measure(NamedTuple):
    size: int
    alignment: int


@dataclass(eq=False)
class Block:
    """A lifetime. Blocks of which neither encloses the other share space in the frame."""

    outer: "Block | None"
    inner: list["Block"] = field(default_factory=list)
    variables: list["Variable"] = field(default_factory=list)
    count_before_defer: int | None = None  # of the variables that precede its first defer

    def __post_init__(self) -> None:
        if self.outer:
            self.outer.inner.append(self)

    def note_defer(self) -> None:
        if self.count_before_defer is None:
            self.count_before_defer = len(self.variables)

    def late_variables(self) -> Iterator["Variable"]:
        """Gives those that follow a defer of their own block, here and in the blocks inside."""
        if self.count_before_defer is not None:
            yield from self.variables[self.count_before_defer :]
        for block in self.inner:
            yield from block.late_variables()

    @cached_property
    def own_bits(self) -> int:
        """This and the next may be asked only once the whole function has been rewritten."""
        return sum(variable.bit for variable in self.variables)

    @cached_property
    def living_bits(self) -> int:
        return self.own_bits | (self.outer.living_bits if self.outer else 0)


@dataclass(eq=False)
class Variable:
    """A parameter, a local, a compound literal, or a value that the translation must keep.

    In the frame, one whose type can be named at file scope is a member of that type. Any other is
    an array of bytes, measured by clang, which the code reaches through a local typedef.
    """

    name: str
    number: int
    spelling: str | None  # of its type at file scope
    in_frame: bool = False
    is_lent: bool = False  # its address is taken somewhere
    member: str = ""
    measure: Measure | None = None

    @property
    def bit(self) -> int:
        return 1 << self.number

    @property
    def local_type(self) -> str:
        return f"weft__type_{self.number}"

    def declare_member(self) -> str:
        if self.spelling:
            return f"__typeof__({self.spelling}) {self.member};"
        size, alignment = self.measure or Measure(1, 1)
        return f"_Alignas({alignment}) char {self.member}[{size}];"


class Frame:
    def __init__(self, function: str, pointer: str) -> None:
        self.function = function
        self.pointer = pointer
        self.root = Block(None)
        self.variables: list[Variable] = []

    @property
    def header(self) -> str:
        return f"&{self.pointer}->weft__header"

    def add(self, block: Block, name: str, spelling: str | None) -> Variable:
        number = len(self.variables)
        variable = Variable(name or f"weft__kept_{number}", number, spelling)
        self.variables.append(variable)
        block.variables.append(variable)
        return variable

    def add_parameter(self, name: str) -> Variable:
        """WEFT__DEFINE lays the parameters out, so no block owns them."""
        variable = self.add(Block(None), name, "a parameter's")
        variable.in_frame = True
        return variable

    def name_members(self) -> None:
        taken: set[str] = set()
        for variable in self.variables:
            if variable.in_frame:
                variable.member = variable.name
                while variable.member in taken:
                    variable.member += "_"
                taken.add(variable.member)

    def access(self, variable: Variable) -> str:
        if not variable.in_frame:
            return variable.name
        member = f"{self.pointer}->{variable.member}"
        return member if variable.spelling else f"(*({variable.local_type} *)(void *){member})"

    def probe(self, variable: Variable) -> str:
        return f"{PROBE_PREFIX}{variable.number}_{self.function}"

    def unmeasured(self) -> Iterator[Variable]:
        return (v for v in self.variables if v.in_frame and not v.spelling and not v.measure)

    def confirm(self, variable: Variable, original: str) -> str:
        """Gives a declaration by which the real compiler checks that the member can hold
        `original`, an lvalue. Until the member has a size, clang is asked for one instead."""
        size, alignment = f"sizeof({original})", f"__alignof__({original})"
        if variable.spelling:
            member = f"__typeof__(&{self.access(variable)})"
            holds = f"__builtin_types_compatible_p(__typeof__(&{original}), {member})"
        elif variable.measure:
            holds = f"{size} <= {variable.measure.size} && "
            holds += f"{alignment} <= {variable.measure.alignment}"
        else:
            return f"typedef char {self.probe(variable)}[{size}][{alignment}];"
        return f"_Static_assert({holds}, {DISAGREEMENT});"

    def layout(self, block: Block) -> str:
        """Gives the block's own members, and then a union of the blocks inside it."""
        own = [variable.declare_member() for variable in block.variables if variable.in_frame]
        inner = list(filter(None, map(self.layout, block.inner)))
        if len(inner) > 1:
            inner = ["union {", *(f"struct {{ {each} }};" for each in inner), "};"]
        return " ".join(own + inner)

"""Writes random functions whose results C defines, whether or not their awaits suspend.

All arithmetic is unsigned. Where C leaves the order of two operands open, neither may write a
variable and at most one may add to the trace. Every loop and call burns fuel, so all of them end.
"""

import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import IntEnum

NAMES = ("a", "b", "c", "d", "e", "self")  # few, so that they often hide each other


class May(IntEnum):
    READ = 0
    TRACE = 1
    WRITE = 2


@dataclass
class Scope:
    lvalues: dict[str, list[str]] = field(default_factory=dict)  # the unsigned ones, by variable
    jumps: list[str] = field(default_factory=list)  # the statements that may leave from here


class Writer:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.scope = Scope()
        self.function_count = self.label_count = 0

    def pick(self, *choices: Callable[[], str]) -> str:
        return self.random.choice(choices)()

    def lvalue(self) -> str:
        return self.random.choice([each for all in self.scope.lvalues.values() for each in all])

    @contextmanager
    def nested(self, *jumps: str, forgetting: tuple[str, ...] = ()) -> Iterator[None]:
        outer = self.scope
        kept = [jump for jump in outer.jumps if not jump.startswith(forgetting)]
        self.scope = Scope(dict(outer.lvalues), [*kept, *jumps])
        yield
        self.scope = outer

    def expression(self, may: May, depth: int) -> str:
        if depth <= 0:
            return self.pick(self.lvalue, self.lvalue, lambda: f"{self.random.randrange(4)}u")

        def part(may: May = may) -> str:
            return self.expression(may, depth - self.random.randint(1, 2))

        def unordered(form: str) -> str:
            operands = [part(min(may, May.TRACE)), part(May.READ)]
            self.random.shuffle(operands)
            return form.format(*operands)

        choices: list[Callable[[], str]] = [
            lambda: f"await(pass({part()}))",
            lambda: unordered(f"({{}} {self.random.choice('+-*^')} {{}})"),
            lambda: f"(unsigned)({part()} % 3 {self.random.choice(['&&', '||'])} {part()} % 2)",
            lambda: f"({part()} % 2 ? {part()} : {part()})",
            lambda: f"({part()} % 2 ?: {part()})",
            lambda: f"({part()}, {part()})",
            lambda: unordered("await(pair_of({}, {})).y"),
            lambda: unordered("await(second((unsigned[]){{{}, {}}}))"),
            lambda: unordered("LARGER({}, {})") if depth < 3 else part(),
            lambda: f"_Generic(0u, unsigned: {part()}, default: {part()})",
            lambda: f"await(WRAPPED(pass({part()})))" if depth < 2 else part(),
        ]
        if may >= May.TRACE:
            choices += [lambda: f"note({part()})", lambda: f"await(note_later({part()}))"]
            if self.function_count:
                callee = self.random.randrange(self.function_count)
                choices += [lambda: unordered(f"(unsigned)await(f{callee}({{}}, {{}}))")]
        if may >= May.WRITE:
            choices += [
                lambda: (
                    f"({self.lvalue()} {self.random.choice(['=', '+='])} {part(May.TRACE)}, 1u)"
                ),
                lambda: f"await(bump(&{self.lvalue()}))",
                lambda: self.statement_expression(depth - 1),
            ]
        return self.pick(*choices)

    def value(self, may: May = May.WRITE) -> str:
        return self.expression(may, self.random.choice([0, 0, 1, 1, 2, 3]))

    def statement_expression(self, depth: int) -> str:
        # gcc and clang disagree about a break in a loop's head, where this may stand.
        with self.nested(forgetting=("break", "continue")):
            return f"({{ {self.statements(depth)} {self.value()}; }})"

    def declaration(self, taken: set[str]) -> str:
        name = self.random.choice([each for each in NAMES if each not in taken])
        taken.add(name)
        self.scope.lvalues.pop(name, None)
        first, other = self.value(May.TRACE), self.value(May.READ)
        form, lvalues = self.random.choice(
            [
                ("unsigned @ = {first};", ["@"]),
                ("unsigned @; @ = {first};", ["@"]),
                ("__auto_type @ = {first};", ["@"]),
                ("unsigned @_ = {first}, @ = @_ + {other};", ["@"]),
                ("unsigned @[] = {{{first}, 5, {other}}};", ["@[0]", "@[2]", "*(@ + 1)"]),
                ("struct pair @ = await(pair_of({first}, {other}));", ["@.x", "@.y"]),
                ("struct {{ char c; unsigned n[2]; }} @ = {{.n[1] = {first}}};", ["@.n[1]"]),
                ("unsigned *const @ = &{lvalue};", ["*@", "@[0]"]),
                ("unsigned *@ = (unsigned[2]){{{first}}};", ["@[0]", "@[1]"]),
                ("unsigned *@; @ = {first} % 2 ? &(unsigned){{{other}}} : &{lvalue};", ["*@"]),
                ("unsigned @_ = {first}, *@ = launder(&@_);", ["*@"]),
            ]
        )
        text = form.replace("@", name).format(first=first, other=other, lvalue=self.lvalue())
        self.scope.lvalues[name] = [f"({each.replace('@', name)})" for each in lvalues]
        return text

    def statements(self, depth: int) -> str:
        lines, taken = [], set[str]()
        for _ in range(self.random.randint(1, 3)):
            chance = self.random.random()
            if chance < 0.3:
                lines.append(self.declaration(taken))
            elif chance < 0.42 and depth > 0:
                with self.nested(forgetting=("",)):
                    lines.append(f"defer {self.block(depth - 1)}")
                continue
            lines.append(self.statement(depth))
        return "\n".join(lines)

    def block(self, depth: int, *jumps: str) -> str:
        with self.nested(*jumps):
            return f"{{\n{self.statements(depth)}\nnote({self.lvalue()});\n}}"

    def statement(self, depth: int) -> str:
        simple: list[Callable[[], str]] = [
            lambda: f"note({self.value()});",
            lambda: f"{self.lvalue()} = {self.value(May.TRACE)};",
            lambda: f"(void){self.value()};",
        ]
        if self.scope.jumps:
            simple.append(lambda: f"if ({self.value()} % 3 == 0) {self.jump()}")
        if depth <= 0 or self.random.random() < 0.4:
            return self.pick(*simple)

        def body() -> str:
            return self.block(depth - 1, "break;", "continue;")

        def test() -> str:
            return f"burn() && {self.value()} % 4"

        def counted() -> str:
            with self.nested():
                self.scope.lvalues.pop("e", None)
                start = self.value()
                self.scope.lvalues["e"] = ["e"]
                return f"for (unsigned e = {start}; {test()}; e++, {self.value()}) {body()}"

        def cases() -> str:
            arms = (f"{c}: {self.block(depth - 1, 'break;')}" for c in ("case 0", "default"))
            return f"switch ({self.value()} % 2) {{ {' '.join(arms)} }}"

        self.label_count += 1
        label = f"label{self.label_count}"
        return self.pick(
            lambda: self.block(depth - 1),
            lambda: f"if ({self.value()} % 2) {self.block(depth - 1)} else {self.block(0)}",
            lambda: f"while ({test()}) {body()}",
            lambda: f"do {body()} while ({test()});",
            counted,
            cases,
            lambda: f"{{ {self.block(depth - 1, f'goto {label};')} {label}:; }}",
            lambda: f"{{ {label}: {self.block(depth - 1, f'if (burn()) goto {label};')} }}",
        )

    def jump(self) -> str:
        jump = self.random.choice(self.scope.jumps)
        return jump.replace("VALUE", self.value(May.TRACE)) if "VALUE" in jump else jump

    def function(self) -> str:
        leaving = ["return VALUE % 1000;", "try((int)(VALUE % 4) - 2);"]
        self.scope = Scope({"p": ["p"], "a": ["a"]}, leaving)
        text = f"static async int f{self.function_count}(unsigned p, unsigned a)\n{{\n"
        text += f"if (!burn()) return 0;\n{self.block(2)}\nreturn (p ^ a) % 1000;\n}}\n"
        self.function_count += 1
        return text


def program(seed: int, function_count: int) -> str:
    writer = Writer(seed)
    functions = "".join(writer.function() for _ in range(function_count))
    runs = "".join(f"    RUN(f{number});\n" for number in range(function_count))
    return f'#include "differential.h"\n\n{functions}\nint main(void)\n{{\n{runs}}}\n'

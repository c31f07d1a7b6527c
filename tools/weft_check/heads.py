"""Reads the heads of functions that are marked `async`, and restates them for weft's macros."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .declarations import (
    ATTRIBUTES,
    STORAGE,
    count_specifiers,
    is_name,
    skip_attributes,
    skip_pointers,
    split_at_commas,
    text_at,
)
from .source import Source, Token

MARKER = "weft__async"
MOST_PARAMETERS = 12
# These attributes belong on the function's descriptor, which is the symbol that others link to.
LINKAGE_ATTRIBUTES = frozenset(["visibility", "dllexport", "dllimport"])
# These only advise the compiler, so a program means the same without them.
ADVICE = frozenset(["unused", "cold", "hot", "noinline", "nonnull", "warn_unused_result"])


class Parameter(NamedTuple):
    type: str
    name: str


class Head(NamedTuple):
    name: str
    result: str
    parameters: list[Parameter]
    is_static: bool
    attributes: str
    begin: int
    name_offset: int
    parameter_list: Token
    ending: Token  # the body, or a semicolon

    @property
    def is_definition(self) -> bool:
        return self.ending.text == "{"

    @property
    def signature(self) -> str:
        """Gives the result, the name and the parameters, as WEFT_ASYNC takes them."""
        pairs = ", ".join(f"({each.type}, {each.name})" for each in self.parameters)
        return f"{self.result}, {self.name}, ({pairs})"


def remove_name(source: Source, declarator: list[Token]) -> tuple[str, str]:
    """Gives a parameter's declarator without its name and as C adjusts it, and the name."""
    index = skip_pointers(declarator, 0)
    stars, rest, name = source.one_line(declarator[:index]), declarator[index:], ""
    if text_at(rest, 0) == "(" and text_at(inner := source.inside(rest[0]), 0) == "*":
        nested, name = remove_name(source, inner)
        return f"{stars} ({nested}) {source.one_line(rest[1:])}", name
    if rest and is_name(rest[0]):
        name, rest = rest[0].text, rest[1:]
    if text_at(rest, 0) in ("[", "("):
        return f"{stars} (*) {source.one_line(rest[rest[0].text == '[' :])}", name
    return stars, name


def without_attributes(tokens: list[Token]) -> list[Token]:
    dropped = {i + n for i, token in enumerate(tokens) if token.text in ATTRIBUTES for n in (0, 1)}
    return [token for i, token in enumerate(tokens) if i not in dropped]


def read_parameter(source: Source, tokens: list[Token], number: int) -> Parameter:
    tokens = [token for token in without_attributes(tokens) if token.text != "register"]
    if tokens[0].text == "...":
        raise source.mistake(tokens[0].begin, "an async function cannot be variadic")
    count = count_specifiers(tokens)
    declarator, name = remove_name(source, tokens[count:])
    spelled = f"{source.one_line(tokens[:count])} {declarator}".strip()
    if re.search(r"\b(volatile|_Atomic)\b[^*]*$", spelled):
        raise source.mistake(tokens[0].begin, "copy this volatile or atomic parameter to a local")
    if not declarator.endswith("*"):
        # The comma turns a typedef of an array into a pointer and drops qualifiers, as a call does.
        spelled = f"WEFT__AS_PARAMETER({spelled})"
    return Parameter(spelled, name or f"weft__{number}")


def read_parameters(source: Source, group: Token) -> list[Parameter]:
    tokens = source.inside(group)
    if [token.text for token in tokens] in ([], ["void"]):
        return []
    parts = split_at_commas(tokens)
    if not all(map(without_attributes, parts)):
        raise source.mistake(group.begin, "expected a parameter")
    if len(parts) > MOST_PARAMETERS:
        raise source.mistake(group.begin, f"an async function takes {MOST_PARAMETERS} parameters")
    return [read_parameter(source, part, number) for number, part in enumerate(parts)]


def linkage_attributes(source: Source, tokens: list[Token]) -> str:
    kept = []
    for keyword, group in zip(tokens, tokens[1:], strict=False):
        if keyword.text not in ATTRIBUTES:
            continue
        listed = source.inside(group)
        listed = source.inside(listed[0]) if text_at(listed, 0) == "(" else listed
        for attribute in filter(None, split_at_commas(listed)):
            name = attribute[0].text.strip("_")
            if name in LINKAGE_ATTRIBUTES:
                kept.append(f"__attribute__(({source.one_line(attribute)}))")
            elif name not in ADVICE:
                raise source.mistake(keyword.begin, f"an async function cannot be '{name}'")
    return " ".join(kept)


def read_head(source: Source, begin: int, marker: int) -> Head:
    tokens, ending = [], source.token(begin)
    while ending.text not in (";", "{", ""):
        tokens += [ending] if ending.text != MARKER else []
        ending = source.token(ending.end)

    index = skip_pointers(tokens, count_specifiers(tokens))
    words = {token.text for token in tokens[:index]}
    if (
        not ending.text
        or "typedef" in words
        or text_at(tokens, index + 1) != "("
        or not is_name(tokens[index])
        or skip_attributes(tokens, index + 2) != len(tokens)
    ):
        raise source.mistake(
            marker,
            "expected one function, as in 'async int name(int parameter)'; "
            "give a complicated result type a typedef",
        )
    name, parameters = tokens[index : index + 2]
    if name.text == "main":
        raise source.mistake(name.begin, "main cannot be async; call weft_block_on() from it")
    result = [token for token in without_attributes(tokens[:index]) if token.text not in STORAGE]
    return Head(
        name=name.text,
        result=source.one_line(result),
        parameters=read_parameters(source, parameters),
        is_static="static" in words,
        attributes=linkage_attributes(source, tokens),
        begin=source.token(begin).begin,
        name_offset=name.begin,
        parameter_list=parameters,
        ending=ending,
    )


def find_heads(source: Source) -> Iterator[Head]:
    code, done, depth = source.code, 0, 0
    for found in re.finditer(rf"\b{MARKER}\b", code):
        marker = found.start()
        depth += sum(code.count(sign, done, marker) for sign in "({")
        depth -= sum(code.count(sign, done, marker) for sign in ")}")
        done = marker
        if depth:
            raise source.mistake(
                marker,
                "async marks a function at file scope; for a pointer, use WEFT_ASYNC_POINTER",
            )
        begin = max(code.rfind(";", 0, marker), code.rfind("}", 0, marker)) + 1
        yield read_head(source, begin, marker)

"""Divides a declaration's tokens into specifiers and declarators.

clang's tree says what a declaration means but not where its parts lie, and the head of an async
function must be rewritten before clang can read the file at all. No table of type names is needed
for this: a name is a type exactly when no other type specifier comes before it.
"""

import re

from .source import NAME, Token


def spellings(words: str) -> frozenset[str]:
    """Gives the keywords together with GNU C's other spellings of them."""
    return frozenset(form for w in words.split() for form in (w, f"__{w}", f"__{w}__"))


QUALIFIERS = spellings("const volatile restrict") | {"_Atomic", "_Nonnull", "_Nullable"}
STORAGE = spellings("static extern register auto typedef inline _Noreturn") | {"__extension__"}
ATTRIBUTES = frozenset(["__attribute__", "__attribute", "__declspec", "_Alignas"])
TYPE_OPERATORS = spellings("typeof typeof_unqual") | {"_Atomic", "_BitInt"}
TAGS = frozenset(["struct", "union", "enum"])
BASIC_TYPES = spellings("void char short int long float double signed unsigned _Bool _Complex") | {
    "__int128",
    "__auto_type",
}


def is_name(token: Token) -> bool:
    return bool(re.fullmatch(NAME, token.text))


def text_at(tokens: list[Token], index: int) -> str:
    return tokens[index].text if index < len(tokens) else ""


def skip_attributes(tokens: list[Token], index: int) -> int:
    while text_at(tokens, index) in ATTRIBUTES:
        index += 2
    return index


def count_specifiers(tokens: list[Token]) -> int:
    """Gives the number of tokens before the first declarator."""
    index, has_type = 0, False
    while (index := skip_attributes(tokens, index)) < len(tokens):
        word = tokens[index].text
        if word in TYPE_OPERATORS and text_at(tokens, index + 1) == "(":
            index, has_type = index + 2, True
        elif word in QUALIFIERS or word in STORAGE:
            index += 1
        elif word in TAGS:
            index, has_type = skip_attributes(tokens, index + 1), True
            index += index < len(tokens) and is_name(tokens[index])
            index += text_at(tokens, index) == "{"
        elif word in BASIC_TYPES or (is_name(tokens[index]) and not has_type):
            index, has_type = index + 1, True
        else:
            break
    return min(index, len(tokens))


def skip_pointers(tokens: list[Token], index: int) -> int:
    """Gives the index after the stars that start a declarator, and their qualifiers."""
    while True:
        index = skip_attributes(tokens, index)
        if text_at(tokens, index) != "*" and text_at(tokens, index) not in QUALIFIERS:
            return min(index, len(tokens))
        index += 1


def split_at_commas(tokens: list[Token]) -> list[list[Token]]:
    parts: list[list[Token]] = [[]]
    for token in tokens:
        if token.text == ",":
            parts.append([])
        else:
            parts[-1].append(token)
    return parts

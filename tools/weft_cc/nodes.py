"""Questions about the expressions and types in clang's tree that only the translation asks."""

import re

from ..weft_check.syntax import Node, begin_of, callee_name, children, end_of, essence, type_of

ARITHMETIC = re.compile(r"((signed|unsigned|char|short|int|long|float|double|_Bool) ?)+")
UNEVALUATING_BUILT_INS = frozenset(
    f"__builtin_{name}"
    for name in ("constant_p", "object_size", "dynamic_object_size", "classify_type")
)
LISTS = ("InitListExpr", "DesignatedInitUpdateExpr")
CONDITIONALS = ("ConditionalOperator", "BinaryConditionalOperator")
SELECTIONS = ("GenericSelectionExpr", "ChooseExpr")


def span(node: Node) -> tuple[int, int]:
    return begin_of(node), end_of(node)


def is_expression(node: Node) -> bool:
    return "valueCategory" in node


def operands(node: Node) -> list[Node]:
    """Gives the written subexpressions, in the order of the source and each once.

    clang lists an initialiser's values in the order of the members, inside lists that need not
    have been written, and repeats a value that serves twice."""
    found, waiting = [], list(children(node))
    if len(waiting) == 1 and waiting[0].get("kind") not in LISTS:
        return [each for each in waiting if is_expression(each) and each["range"]["begin"]]
    while waiting:
        each = waiting.pop()
        if each.get("kind") in LISTS or "associationKind" in each:
            waiting += children(each)
        elif is_expression(each) and each["range"]["begin"]:
            found.append(each)
    by_offset = {begin_of(each): each for each in found}
    return [by_offset[offset] for offset in sorted(by_offset)]


def is_unevaluated(node: Node) -> bool:
    if node["kind"] == "CallExpr":
        return callee_name(node) in UNEVALUATING_BUILT_INS
    return node["kind"] in ("UnaryExprOrTypeTraitExpr", "TypeTraitExpr")


def is_written_literal(node: Node) -> bool:
    """clang makes a compound literal of its own to pass a value as a transparent union."""
    return node["kind"] == "CompoundLiteralExpr" and begin_of(children(node)[0]) > begin_of(node)


def selected(node: Node) -> Node:
    """Gives the operand that a _Generic or a __builtin_choose_expr stands for."""
    inner = children(node)
    if node["kind"] == "ChooseExpr":
        return inner[2] if inner[0].get("value") in ("0", "false") else inner[1]
    return children(next(each for each in inner if each.get("selected")))[-1]


def initialiser(declaration: Node) -> Node | None:
    return next(filter(is_expression, children(declaration))) if "init" in declaration else None


def has_attribute(declaration: Node, kind: str) -> bool:
    return any(each.get("kind") == kind for each in children(declaration))


def never_returns(node: Node) -> bool:
    call = essence(node)
    if call["kind"] != "CallExpr":
        return False
    return type_of(children(call)[0]).endswith("__attribute__((noreturn))")


def is_void(node: Node) -> bool:
    return type_of(node) == "void"


def is_arithmetic(node: Node) -> bool:
    return bool(ARITHMETIC.fullmatch(type_of(node)))


def is_assignable_scalar(node: Node) -> bool:
    """May miss one, such as an enumeration."""
    return is_arithmetic(node) or type_of(node).endswith("*")


def without_expressions(spelling: str) -> str:
    """Drops the operands of `typeof`, whose brackets are not those of arrays."""
    while (start := spelling.find("typeof (")) >= 0:
        depth, end = 1, start + len("typeof (")
        while depth and end < len(spelling):
            depth += {"(": 1, ")": -1}.get(spelling[end], 0)
            end += 1
        spelling = spelling[:start] + spelling[end:]
    return spelling


def is_array(node: Node) -> bool:
    return bool(re.match(r"[^(]*(\(\*[^()]*)?\[", without_expressions(type_of(node))))


def is_variably_modified(declaration: Node) -> bool:
    spelling = re.sub(r"\((unnamed|anonymous) [^)]*\)", "", type_of(declaration))
    return bool(re.search(r"\[(?!\d*\])", without_expressions(spelling)))


def spell_at_file_scope(node: Node, local_names: frozenset[str]) -> str | None:
    """Gives the node's type in words that mean the same outside its function, if there are any."""
    for spelling in (type_of(node, False), type_of(node)):
        is_opaque = re.search(r"\((unnamed|anonymous) |typeof |__attribute__|auto|::", spelling)
        is_local = not local_names.isdisjoint(re.findall(r"\w+", spelling))
        if spelling.isascii() and not is_opaque and not is_local:
            return re.sub(r"\btypeof\b", "__typeof__", spelling)
        if is_local and not is_opaque:
            break  # A local typedef may add an alignment, which the type under it lacks.
    return None

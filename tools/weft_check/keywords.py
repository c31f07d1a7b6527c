"""Recognises, in clang's tree, the markers that the keywords of <weft/plain.h> expand to."""

from .syntax import Node, callee_name, children, essence

FRAME_MARKER = "weft__this_frame"
SITE_MARKER = "weft__this_site"
TRIED_PREFIX = "weft__tried_"


def calls(node: Node, marker: str) -> bool:
    return node.get("kind") == "CallExpr" and callee_name(node) == marker


def is_await(node: Node) -> bool:
    """An await is `(weft__await(), *(call).weft__result[0])`. This finds the comma."""
    return node.get("opcode") == "," and calls(children(node)[0], "weft__await")


def awaited_call(node: Node) -> Node:
    node = children(node)[1]
    while node["kind"] != "ParenExpr":
        node = children(node)[0]
    return node


def is_suspend(node: Node) -> bool:
    return calls(node, "weft__suspend")


def deferred_statement(node: Node) -> Node | None:
    """A defer is `while (weft__defer()) statement`. Something to do first may precede the call."""
    is_defer = node.get("kind") == "WhileStmt" and calls(essence(children(node)[0]), "weft__defer")
    return children(node)[1] if is_defer else None


def before_deferring(node: Node) -> Node | None:
    condition = children(node)[0]
    return children(condition)[0] if condition.get("opcode") == "," else None

"""Gets the bodies of async functions from clang, as JSON trees, and answers questions on nodes."""

import json
import re
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

Node = dict[str, Any]

BODY_SUFFIX = "__body"
TRANSPARENT = ("ParenExpr", "ImplicitCastExpr", "CStyleCastExpr", "ConstantExpr")
NUMBER = re.compile(
    r"((const|volatile|signed|unsigned|char|short|int|long|float|double|_Bool|bool|enum \w+) ?)+"
)


class Place(NamedTuple):
    file: str
    line: int
    column: int


class ParseError(Exception):
    """Holds clang's complaints."""


class Places:
    """Completes locations as they are decoded: clang omits a file or line that has not changed."""

    file = ""
    line = 0

    def __call__(self, node: Node) -> Any:
        if "tokLen" in node:
            self.file, self.line = node.get("file", self.file), node.get("line", self.line)
            return Place(self.file, self.line, node["col"])
        if "expansionLoc" in node:
            # A macro's argument is shown where it is written, and its body where it is used.
            spelled, used = node["spellingLoc"], node["expansionLoc"]
            return spelled if spelled and spelled.file == used.file and spelled > used else used
        return node


def async_bodies(clang: str, file: Path, directory: Path, flags: Sequence[str]) -> list[Node]:
    dump = ["-Xclang", "-ast-dump=json", "-Xclang", f"-ast-dump-filter={BODY_SUFFIX}"]
    done = subprocess.run(
        [clang, *flags, "-w", "-fsyntax-only", *dump, str(file)],
        cwd=directory,
        capture_output=True,
    )
    if done.returncode != 0:
        raise ParseError(done.stderr.decode(errors="replace"))

    text, bodies = done.stdout.decode(errors="replace"), []
    decoder = json.JSONDecoder(object_hook=Places())
    position = text.find("{")
    while position >= 0:
        function, end = decoder.raw_decode(text, position)
        if function["kind"] == "FunctionDecl" and type_of(function, False).startswith("weft__step"):
            bodies += [node for node in children(function) if node["kind"] == "CompoundStmt"]
        position = text.find("{", end)
    return bodies


def children(node: Node) -> list[Node]:
    # The elements of a partly initialised array follow its filler.
    found: list[Node] = node.get("inner") or node.get("array_filler") or []
    return found


def descendants(node: Node) -> Iterator[Node]:
    yield node
    for child in children(node):
        yield from descendants(child)


def place_of(node: Node) -> Place:
    place: Place = node["range"]["begin"]
    return place


def type_of(node: Node, plain: bool = True) -> str:
    """Gives the node's type, with its outermost typedefs resolved if `plain`."""
    names = node.get("type", {})
    return str((plain and names.get("desugaredQualType")) or names.get("qualType", ""))


def is_number(node: Node) -> bool:
    return bool(NUMBER.fullmatch(type_of(node)))


def points_to_const(node: Node) -> bool:
    target = type_of(node).rpartition("*")[0]
    return "const" in target.rpartition("*")[2].split()


def essence(node: Node) -> Node:
    """Looks through parentheses, casts and the left side of commas."""
    while node.get("kind") in TRANSPARENT or node.get("opcode") == ",":
        node = children(node)[-1]
    return node


def constant(node: Node) -> int | None:
    node = essence(node)
    is_literal = node.get("kind") in ("IntegerLiteral", "CXXBoolLiteralExpr")
    return int(node["value"]) if is_literal else None


def callee_name(call: Node) -> str:
    return str(essence(children(call)[0]).get("referencedDecl", {}).get("name", ""))

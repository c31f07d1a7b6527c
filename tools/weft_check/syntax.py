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


def dump_flags(wanted: str) -> list[str]:
    return ["-fsyntax-only", "-Xclang", "-ast-dump=json", "-Xclang", f"-ast-dump-filter={wanted}"]


def decode_dump(text: str, places: Places | None = None) -> list[Node]:
    decoder, nodes = json.JSONDecoder(object_hook=places), []
    position = text.find("{")
    while position >= 0:
        node, end = decoder.raw_decode(text, position)
        nodes.append(node)
        position = text.find("{", end)
    return nodes


def is_macro_style(function: Node) -> bool:
    return function["kind"] == "FunctionDecl" and type_of(function, False).startswith("weft__step")


def async_bodies(clang: str, file: Path, directory: Path, flags: Sequence[str]) -> list[Node]:
    done = subprocess.run(
        [clang, *flags, "-w", *dump_flags(BODY_SUFFIX), str(file)],
        cwd=directory,
        capture_output=True,
    )
    if done.returncode != 0:
        raise ParseError(done.stderr.decode(errors="replace"))
    functions = filter(is_macro_style, decode_dump(done.stdout.decode(errors="replace"), Places()))
    return [node for each in functions for node in children(each) if node["kind"] == "CompoundStmt"]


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


def offset_of(location: Node) -> int:
    """This and the next two serve trees that were decoded without `Places`."""
    offset: int = location.get("expansionLoc", location)["offset"]
    return offset


def begin_of(node: Node) -> int:
    return offset_of(node["range"]["begin"])


def end_of(node: Node) -> int:
    last = node["range"]["end"]
    last = last.get("expansionLoc", last)
    return int(last["offset"] + last["tokLen"])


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

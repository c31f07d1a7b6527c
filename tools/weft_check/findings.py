"""Turns what the walkers find into lines of output."""

from collections.abc import Iterable
from pathlib import Path

from .flow import MacroWalker
from .plain import Unit
from .plain_flow import PlainWalker
from .syntax import Node, Place, begin_of

IGNORE = "weft-check: ignore"


def is_silenced(file: Path, line: int) -> bool:
    text = file.read_text(errors="replace") if file.is_file() else ""
    above, own = ["", *text.split("\n"), *[""] * line][line - 1 : line + 1]
    return IGNORE in own or (IGNORE in above and above.lstrip().startswith(("/*", "//")))


def format_findings(found: Iterable[tuple[Place, str]], directory: Path) -> list[str]:
    lines = []
    for place, message in sorted(found):
        file = (directory / place.file).resolve()
        if not is_silenced(file, place.line):
            shown = file.relative_to(Path.cwd()) if Path.cwd() in file.parents else file
            lines.append(f"{shown}:{place.line}:{place.column}: error: {message}")
    return lines


def findings_in(unit: Unit, directory: Path) -> list[str]:
    """Checks the functions of both styles in a file that includes <weft/plain.h>."""

    def locate(node: Node) -> Place:
        return unit.source.place(begin_of(node))

    found = [each for body in unit.macro_style_bodies for each in MacroWalker(locate).check(body)]
    for function in unit.functions:
        found += PlainWalker(locate, function.parameters).check(function.body)
    return format_findings(found, directory)

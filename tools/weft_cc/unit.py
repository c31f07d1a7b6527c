"""Translates a parsed file into preprocessed C."""

import re
import subprocess
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from ..weft_check.plain import Unit
from ..weft_check.source import ENCODING, LINE_MARKER, Edit, Source
from ..weft_check.syntax import ParseError, begin_of, type_of
from .context import Style
from .frame import PROBE_PREFIX, Measure
from .function import Translation
from .invocation import Invocation
from .nodes import span

START = "weft__start_of_the_unit"
CASE_LABEL = re.compile(r"\n[ \t]*(?=case\b|default\s*:)")
FALLS_THROUGH = re.compile(r"(/\*|//)[^\n]*falls?[ \t-]*thr(ough|u)", re.IGNORECASE)

# clang keeps quiet about these where a macro wrote the code, and can no longer tell.
FROM_MACROS = (
    *("parentheses-equality", "self-assign", "tautological-compare", "unused-value"),
    *("constant-logical-operand", "gnu-line-marker"),
)
CLANG_PRAGMAS = "".join(
    f'#pragma clang diagnostic {level} "-W{name}"\n'
    for level, names in [
        ("ignored", ("unknown-warning-option", *FROM_MACROS)),
        ("warning", ("unused-result", "unused-comparison")),
    ]
    for name in names
)


def frame_pointer(unit: Unit) -> str:
    """The frame is `self`, as in the macro style, unless the user has taken that name."""
    taken = re.compile(r"\bself\b")
    is_taken = any(taken.search(unit.source.code, *span(each.node)) for each in unit.functions)
    return "weft__self" if is_taken else "self"


def assemble(source: Source, translations: list[Translation], pointer: str) -> str:
    text = source.edited([each.edit() for each in translations])
    if pointer == "self":
        return text
    return re.sub(r"(?m)^#define .*", lambda line: re.sub(r"\bself\b", pointer, line[0]), text)


def measure(unit: Unit, translations: list[Translation], text: str) -> None:
    """Asks clang for the size and alignment of each type that has no name at file scope."""
    nodes, _ = unit.clang.dump(LINE_MARKER.sub("", text), PROBE_PREFIX)
    found = {node.get("name"): re.findall(r"\d+", type_of(node)) for node in nodes}
    for each in translations:
        for variable in list(each.frame.unmeasured()):
            numbers = found.get(each.frame.probe(variable), [])
            if len(numbers) != 2:
                message = f"weft-cc cannot work out the size of '{variable.name}' in this function"
                raise unit.source.mistake(begin_of(each.function.body), message)
            variable.measure = Measure(*map(int, numbers))


@cache
def lines_of(file: str) -> list[str]:
    try:
        return Path(file).read_text(ENCODING).split("\n")
    except OSError:
        return []  # A #line directive may name anything.


def fall_through_comments(source: Source) -> Iterator[Edit]:
    """Restores the comments that tell gcc of a deliberate fall into the next case."""
    for label in CASE_LABEL.finditer(source.code):
        file, line, _ = source.place(label.end())
        written = lines_of(file)[max(line - 4, 0) : line]
        above = [text for text in written[:-1] if text.strip()][-1:]
        if any(FALLS_THROUGH.search(text) for text in above + written[-1:]):
            yield Edit(label.end(), label.end(), "/* fall through */ ")


def expand(text: str, compiler: Sequence[str], is_clang: bool) -> str:
    """Expands the macros of weft's that the translation has used."""
    done = subprocess.run(
        [*compiler, "-E", "-w", "-undef", "-nostdinc", "-x", "c", "-"],
        input=f"{START}\n{text}".encode(ENCODING),
        capture_output=True,
    )
    if done.returncode != 0:
        raise ParseError(done.stderr.decode(errors="replace"))
    expanded = done.stdout.decode(ENCODING).partition(START)[2].lstrip("\n")
    # The first line names the file in the debug information.
    first_line = text[: text.index("\n") + 1]
    if is_clang:
        return first_line + CLANG_PRAGMAS + expanded
    if not CASE_LABEL.search(expanded):
        return first_line + expanded
    source = Source(first_line + expanded)
    return source.edited(fall_through_comments(source))


def translate(unit: Unit, invocation: Invocation, is_clang: bool) -> str:
    pointer = frame_pointer(unit)
    style = Style(pointer, invocation.is_for_debugging, invocation.has("-w", "--no-warnings"))
    translations = [Translation(unit.source, each, style) for each in unit.functions]
    text = assemble(unit.source, translations, pointer)
    if any(any(each.frame.unmeasured()) for each in translations):
        measure(unit, translations, text)
        text = assemble(unit.source, translations, pointer)
    return expand(text, [invocation.compiler], is_clang)

"""Every C or C++ block in the README and the manual compiles cleanly, passes weft-check, and runs.

A block in ordinary C is built through weft-cc, and must also be valid as editors see it. Any other
must build with the compiler alone.
"""

import os
import re
import unittest
from collections.abc import Iterator
from pathlib import Path

from tests.support.programs import (
    INCLUDE,
    ROOT,
    STRICT,
    WEFT_CHECK,
    cases,
    run,
    run_program,
    scratch,
)

BLOCK = re.compile(r"^ *```(c|cpp)\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
(CERTIFICATE_COMMAND,) = re.findall(
    "^openssl req .*", (ROOT / "README.md").read_text(), re.MULTILINE
)


def blocks() -> Iterator[tuple[str, tuple[str, str]]]:
    for page in [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/**/*.md"))]:
        text = page.read_text()
        for block in BLOCK.finditer(text):
            line = text.count("\n", 0, block.start(2)) + 1
            yield f"{page.name}:{line}", (block[1], f'#line {line} "{page}"\n{block[2]}')


def libraries_for(source: str) -> list[Path]:
    names = ["WEFT_TEST_LIBRARY"]
    if "<weft/http" in source:
        if "WEFT_TEST_HTTP_LIBRARY" not in os.environ:
            raise unittest.SkipTest("this build has no weft-http")
        names.insert(0, "WEFT_TEST_HTTP_LIBRARY")
    return [Path(os.environ[name]) for name in names]


def works(block: tuple[str, str]) -> None:
    language, source = block
    libraries, folder = libraries_for(source), scratch()
    file = folder / f"block.{language}"
    file.write_text(source)
    link = [word for each in libraries for word in (str(each), f"-Wl,-rpath,{each.parent}")]
    link += ["-pthread", "-lm"]
    link += ["-lssl", "-lcrypto"] if "<openssl/" in source else []
    words = [INCLUDE, *STRICT, "-O2", file.name, "-o", "block", *link]
    if language == "cpp":
        run("g++", "-std=gnu++20", *words, cwd=folder)
    elif "<weft/plain.h>" in source:
        run(ROOT / "tools/weft-cc", "cc", *words, cwd=folder)
        run("clang", INCLUDE, *STRICT, "-fsyntax-only", file)
    else:
        run("cc", *words, cwd=folder)
        run(WEFT_CHECK, file.name, "--", INCLUDE, cwd=folder)
    if '"site.pem"' in source:
        run("sh", "-c", CERTIFICATE_COMMAND, cwd=folder)
    run_program(folder / "block")


Blocks = cases(works, blocks())

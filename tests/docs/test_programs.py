"""Every C block in the README and the manual compiles cleanly, passes weft-check, and runs."""

import os
import re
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

BLOCK = re.compile(r"^ *```c\n(.*?)^ *```", re.MULTILINE | re.DOTALL)


def blocks() -> Iterator[tuple[str, str]]:
    for page in [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/**/*.md"))]:
        text = page.read_text()
        for block in BLOCK.finditer(text):
            line = text.count("\n", 0, block.start(1)) + 1
            yield f"{page.name}:{line}", f'#line {line} "{page}"\n{block[1]}'


def works(source: str) -> None:
    library, folder = Path(os.environ["WEFT_TEST_LIBRARY"]), scratch()
    (folder / "block.c").write_text(source)
    link = [str(library), f"-Wl,-rpath,{library.parent}", "-pthread", "-lm"]
    link += ["-lssl", "-lcrypto"] if "<openssl/" in source else []
    run("cc", INCLUDE, *STRICT, "-O2", "block.c", "-o", "block", *link, cwd=folder)
    run(WEFT_CHECK, "block.c", "--", INCLUDE, cwd=folder)
    run_program(folder / "block")


Blocks = cases(works, blocks())

"""Builds programs through weft-cc."""

import os
from pathlib import Path

from tests.support.programs import INCLUDE, ROOT, Word, run, scratch

WEFT_CC = ROOT / "tools/weft-cc"


def linking() -> list[str]:
    library = Path(os.environ["WEFT_TEST_LIBRARY"])
    return [str(library), f"-Wl,-rpath,{library.parent}"]


def folder_with(source: str) -> Path:
    folder = scratch()
    (folder / "main.c").write_text(source)
    return folder


def build(source: str, compiler: str, *flags: Word) -> Path:
    folder = folder_with(source)
    run(WEFT_CC, compiler, INCLUDE, *flags, "main.c", "-o", "main", *linking(), cwd=folder)
    return folder / "main"

"""The lint's layering check refuses includes that point up, across or inside."""

import sys

from tests.support.programs import ROOT, attempt, cases, scratch

INCLUDES = {
    "down": ("task/a.c", '"base/b.h"', ""),
    "up": ("base/a.c", '"task/b.h"', "a.c:1: base/ must not depend on task/"),
    "up by a relative path": ("base/a.c", '"../task/b.h"', "must not depend"),
    "across": ("time/a.c", '"sync/b.h"', "must not depend"),
    "from an example": ("examples/a.c", "<task/b.h>", "only the public headers"),
    "from a test": ("tests/a.c", '"task/b.h"', ""),
    "from a folder with no rank": ("src/new/a.c", '"base/b.h"', "has no rank"),
}


def is_judged(case: tuple[str, str, str]) -> None:
    file, header, finding = case
    tree = scratch()
    for name in ("base/b.h", "task/b.h", "sync/b.h", file):
        (tree / name).parent.mkdir(parents=True, exist_ok=True)
        (tree / name).write_text(f"#include {header}\n")
    status, output = attempt(sys.executable, ROOT / "tools/lint/layers.py", file, cwd=tree)
    assert status == bool(finding) and finding in output, output


Includes = cases(is_judged, INCLUDES.items())

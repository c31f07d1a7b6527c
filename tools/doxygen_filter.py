"""Shows Doxygen each WEFT__AWAITABLE declaration as a plain prototype, on the same lines."""

import re
import sys
from pathlib import Path

AWAITABLE = re.compile(r"^WEFT__AWAITABLE\(([^,]+),\s*(\w+),\s*\((.*?)\)\);", re.M | re.S)
PARAMETER = re.compile(r"\(([^(),]+),\s*(\w+)\)")


def prototype(match: re.Match[str]) -> str:
    parameters = " ".join(PARAMETER.sub(r"\1 \2", match[3]).split()) or "void"
    return f"{match[1]} {match[2]}({parameters});" + "\n" * match[0].count("\n")


sys.stdout.write(AWAITABLE.sub(prototype, Path(sys.argv[1]).read_text()))

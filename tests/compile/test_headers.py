"""Each public header compiles alone, as C and as C++, and weft.h leaves none out."""

import unittest
from pathlib import Path

from tests.support.programs import INCLUDE, ROOT, STRICT, cases, run

HEADERS = sorted((ROOT / "include/weft").glob("*.h"))
LANGUAGES = [
    ("gcc", "c", "gnu11"),
    ("clang", "c", "gnu11"),
    ("g++", "c++", "gnu++17"),
    ("clang++", "c++", "gnu++17"),
]


def compiles_alone(header: Path) -> None:
    for compiler, language, standard in LANGUAGES:
        flags = [INCLUDE, *STRICT, f"-std={standard}", "-fsyntax-only", "-x", language]
        run(compiler, *flags, "-", text=f"#include <weft/{header.name}>\n")


Alone = cases(compiles_alone, ((header.name, header) for header in HEADERS))


class Umbrella(unittest.TestCase):
    def test_weft_h_includes_every_header_and_no_dependency(self) -> None:
        included = run("gcc", INCLUDE, "-M", "-x", "c", "-", text="#include <weft/weft.h>\n")
        self.assertEqual([header for header in HEADERS if str(header) not in included], [])
        self.assertNotRegex(included, r"liburing|/numa|jemalloc|/openssl/|stdatomic")

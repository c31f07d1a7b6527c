"""Each public header compiles alone, as C and as C++, and its umbrella header includes it."""

import unittest
from pathlib import Path

from tests.support.programs import INCLUDE, ROOT, STRICT, cases, run

FOLDER = ROOT / "include/weft"
HTTP_HEADERS = [FOLDER / "http.h", *sorted(FOLDER.glob("http/*.h"))]
HEADERS = sorted({*FOLDER.glob("*.h"), *HTTP_HEADERS})
DEPENDENCIES = r"liburing|/numa|jemalloc|/openssl/|stdatomic|llhttp|nghttp2"
PLAIN = FOLDER / "plain.h"  # is only for C, and includes weft.h
LANGUAGES = [
    ("gcc", "c", "gnu11"),
    ("clang", "c", "gnu11"),
    ("g++", "c++", "gnu++17"),
    ("clang++", "c++", "gnu++17"),
]


def compiles_alone(header: Path) -> None:
    for compiler, language, standard in LANGUAGES[:2] if header == PLAIN else LANGUAGES:
        flags = [INCLUDE, *STRICT, f"-std={standard}", "-fsyntax-only", "-x", language]
        run(compiler, *flags, "-", text=f"#include <weft/{header.relative_to(FOLDER)}>\n")


Alone = cases(compiles_alone, ((str(header.relative_to(FOLDER)), header) for header in HEADERS))


def preprocess(option: str, name: str) -> str:
    return run("gcc", INCLUDE, option, "-x", "c", "-", text=f"#include <weft/{name}>\n")


class Umbrella(unittest.TestCase):
    def test_weft_h_includes_every_header_of_the_core_and_no_dependency(self) -> None:
        included = preprocess("-M", "weft.h")
        left_out = {header for header in HEADERS if str(header) not in included}
        self.assertEqual(left_out, {PLAIN, *HTTP_HEADERS})
        self.assertNotRegex(included, DEPENDENCIES)

    def test_http_h_includes_every_header_of_http_and_no_dependency(self) -> None:
        included = preprocess("-M", "http.h")
        self.assertEqual([header for header in HTTP_HEADERS if str(header) not in included], [])
        self.assertNotRegex(included, DEPENDENCIES)

    def test_http_h_declares_no_type_of_a_dependency(self) -> None:
        self.assertNotRegex(preprocess("-E", "http.h"), r"\b(llhttp|nghttp2|EVP|evp)_")

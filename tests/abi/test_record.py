"""The library keeps to its ABI record, and the comparison tells a break from an addition."""

import os
import unittest
from functools import cache
from pathlib import Path

from tests.support.programs import cases, run, scratch
from tools import abi

SAMPLE = """
#include <stdint.h>
struct weft_private;
typedef struct weft_point { int32_t x, y; } weft_point;
typedef struct weft_run_options { int32_t first, second; } weft_run_options;
typedef struct weft_copied_options { int32_t one, reserved[2]; } weft_copied_options;
enum weft_mode { WEFT_ONE, WEFT_TWO };
struct weft_nap__arguments { int64_t duration; };
typedef struct { int *weft__result[0]; } weft_nap__call;
int weft_run(struct weft_private *, weft_point *, const weft_run_options *);
----
#include <weft/weft.h>
struct weft_private { int secret; };
int weft_run(struct weft_private *p, weft_point *a, const weft_run_options *o) { return p->secret; }
int weft_count(int limit) { return limit; }
"""
BREAKS = {
    "a removed function": ("weft_count", "weft_renamed"),
    "a wider parameter": ("int limit", "long limit"),
    "a grown struct": ("x, y", "x, y, z"),
    "an option inserted": ("first, second", "first, between, second"),
    "options swapped while one is appended": ("first, second", "second, first, third"),
    "an option after reserved space": ("reserved[2]", "reserved[2], two"),
    "a renumbered enumerator": ("WEFT_ONE", "WEFT_ZERO, WEFT_ONE"),
    "an awaitable's argument": ("int64_t duration", "int32_t duration"),
    "an awaitable's result": ("int *weft__result", "long *weft__result"),
}
ADDITIONS = {
    "a function": ("int weft_count", "void weft_new(void) {} int weft_count"),
    "a type": ("enum weft_mode", "struct weft_new { int a; }; enum weft_mode"),
    "an option appended": ("first, second", "first, second, third"),
    "an enumerator appended": ("WEFT_TWO", "WEFT_TWO, WEFT_THREE"),
    "a private member": ("int secret", "long other; int secret"),
}


def build(sample: str) -> Path:
    folder = scratch()
    (folder / "include/weft").mkdir(parents=True)
    for name, text in zip(("include/weft/weft.h", "sample.c"), sample.split("----"), strict=True):
        (folder / name).write_text(text)
    run("gcc", "-g", "-shared", "-fPIC", "-Iinclude", "sample.c", "-o", "sample.so", cwd=folder)
    return folder


@cache
def recorded_sample() -> Path:
    folder = build(SAMPLE)
    abi.record(folder / "sample.so", folder, include=folder / "include")
    return folder


def report_on(change: tuple[str, str]) -> str:
    assert change[0] in SAMPLE
    folder = build(SAMPLE.replace(*change))
    return abi.breaks(folder / "sample.so", recorded_sample(), include=folder / "include")


def is_refused(change: tuple[str, str]) -> None:
    assert "changes summary" in report_on(change)


def is_accepted(change: tuple[str, str]) -> None:
    report = report_on(change)
    assert not report, report


Breaks = cases(is_refused, BREAKS.items())
Additions = cases(is_accepted, ADDITIONS.items())


class Library(unittest.TestCase):
    def test_it_is_compatible_with_the_record(self) -> None:
        if report := abi.breaks(Path(os.environ["WEFT_TEST_LIBRARY"])):
            self.fail(f"{report}\nIf no release has the old ABI, run ./dev abi --update")

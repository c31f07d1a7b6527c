"""What each check runs. A check turns a list of files into commands, which fail on a finding."""

import json
import re
import shlex
import shutil
import sys
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

BUILD = Path("build/lint")
PEER_FLAGS = ["-std=gnu11", "-D_GNU_SOURCE", "-O2", "-Wall", "-Wextra"]
WEFT_CHECK = Path("tools/weft-check").resolve()
ANALYSER_BUDGET = ["-Xclang", "-analyzer-config", "-Xclang", "max-nodes=20000"]
BUILT_BY_MAKE = ("benches/loadgen", "benches/peers", "benches/preload")


class Command(NamedTuple):
    words: list[str]
    directory: Path = Path()


Commands = Iterator[Command]


def having(files: list[Path], *suffixes: str) -> list[str]:
    return [str(file) for file in files if file.suffix in suffixes]


def touches(files: list[Path], *folders: str) -> bool:
    return any(str(file).startswith(folders) for file in files)


@cache
def compile_flags() -> dict[Path, list[str]]:
    """Gives the flags of each source's first compilation, without its inputs and outputs."""
    flags: dict[Path, list[str]] = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        first = next(i for i, word in enumerate(words) if word.startswith("-"))
        kept = [w for w in words[first : words.index("-MD")] if "diagnostics-color" not in w]
        flags.setdefault((BUILD / entry["file"]).resolve(), kept)
    return flags


def units(files: list[Path]) -> Iterator[tuple[str, list[str]]]:
    """Gives each C file that some build compiles, with flags that hold in BUILD."""
    for file in map(Path, having(files, ".c")):
        if file.resolve() in compile_flags():
            yield str(file.resolve()), compile_flags()[file.resolve()]
        elif touches([file], *BUILT_BY_MAKE):
            yield str(file.resolve()), PEER_FLAGS


def has_coroutines(file: str) -> bool:
    return bool(re.search(r"WEFT_(ASYNC|BEGIN|AWAIT|RETURN)", Path(file).read_text()))


def for_clang(flags: list[str]) -> list[str]:
    """Turns gcc's flags into those that meson.build gives clang."""
    swapped = [flag.replace("maybe-uninitialized", "conditional-uninitialized") for flag in flags]
    return [*swapped, "-Wno-shadow", "-Wno-unknown-warning-option"]


def clang_format(files: list[Path]) -> Commands:
    if sources := having(files, ".c", ".h", ".cpp"):
        yield Command(["clang-format", "--dry-run", "--Werror", *sources])


def gcc(files: list[Path]) -> Commands:
    for file, flags in units(files):
        yield Command(["gcc", *flags, "-Werror", "-g0", "-S", "-o", "/dev/null", file], BUILD)


def clang(files: list[Path]) -> Commands:
    for file, flags in units(files):
        yield Command(["clang", *for_clang(flags), "-Werror", "-fsyntax-only", file], BUILD)


def clang_tidy(files: list[Path]) -> Commands:
    for file, flags in units(files):
        # The analyser is slow, so only the library gets it. In a coroutine it would follow the
        # resume jump to every label, on paths that cannot happen.
        analyse = not has_coroutines(file) and Path(file).is_relative_to(Path("src").resolve())
        checks = [] if analyse else ["--checks=-clang-analyzer-*"]
        words = ["clang-tidy", "--quiet", *checks, file, "--", *for_clang(flags), "-w"]
        yield Command([*words, *ANALYSER_BUDGET], BUILD)


def weft_check(files: list[Path]) -> Commands:
    for file, flags in units(files):
        if has_coroutines(file):
            yield Command([sys.executable, str(WEFT_CHECK), file, "--", *flags], BUILD)


def layers(files: list[Path]) -> Commands:
    if sources := having(files, ".c", ".h"):
        yield Command([sys.executable, "-m", "tools.lint.layers", *sources])


def doxygen(files: list[Path]) -> Commands:
    if touches(files, "include/"):
        yield Command(["doxygen", "tools/Doxyfile"])


def shellcheck(files: list[Path]) -> Commands:
    scripts = having(files, ".sh") + [str(f) for f in files if str(f) in ("dev", ".ci/run")]
    if scripts:
        yield Command(["shellcheck", *scripts])


def ruff(files: list[Path]) -> Commands:
    if sources := having(files, ".py"):
        yield Command(["ruff", "check", *sources])
        yield Command(["ruff", "format", "--diff", *sources])


def mypy(files: list[Path]) -> Commands:
    if sources := having(files, ".py"):
        yield Command(["mypy", "--config-file", "tools/lint/mypy.ini", *sources])


def peers(target: str, folder: str, toolchain: str | None) -> Callable[[list[Path]], Commands]:
    """A check that the benchmarks' Makefile holds. Debian's Go and Rust are too old for it."""

    def check(files: list[Path]) -> Commands:
        if not touches(files, folder):
            return
        if toolchain and not shutil.which(toolchain):
            print(f"{folder} is not checked: there is no {toolchain}")
            return
        yield Command(["make", "--silent", "-C", "benches", target])

    return check


# The longest single commands come first.
CHECKS: dict[str, Callable[[list[Path]], Commands]] = {
    "rust": peers("lint-rust", "benches/peers/rust", "cargo"),
    "go": peers("lint-go", "benches/peers/go", "go"),
    "harness": peers("test", "benches/harness", None),
    "mypy": mypy,
    "ruff": ruff,
    "shellcheck": shellcheck,
    "doxygen": doxygen,
    "layers": layers,
    "clang-format": clang_format,
    "clang-tidy": clang_tidy,
    "weft-check": weft_check,
    "clang": clang,
    "gcc": gcc,
}

"""Random functions give the same results and effects when translated as when run synchronously.

WEFT_TEST_SEED is the first seed, and WEFT_TEST_FUNCTIONS says how many functions to try.
"""

import os
import shutil
from pathlib import Path

from tests.support.programs import cases, run
from tests.weft_cc.building import build
from tests.weft_cc.programs import program

FIRST_SEED = int(os.environ.get("WEFT_TEST_SEED", "1"))
FUNCTIONS = int(os.environ.get("WEFT_TEST_FUNCTIONS", "100"))
# A longer program starts with the same functions as a shorter one of the same seed.
PER_PROGRAM = min(max(FUNCTIONS // 4, 1), 100)
HERE = f"-I{Path(__file__).parent}"
# Optimised builds must be free of the warnings that a variable left out of the frame would earn.
BUILDS = [
    ("gcc", "-O0", "-fsanitize=address"),
    ("clang", "-O0", "-g", "-Werror=uninitialized"),
    ("gcc", "-O2", "-Werror=uninitialized", "-Werror=maybe-uninitialized"),
    ("clang", "-O1", "-Werror=conditional-uninitialized"),
]
# Those builds cost more than the translation does, so a long run mostly takes the quickest.
BUILDS += [("clang", "-O0")] * 12


def agrees(seed: int) -> None:
    translated = build(program(seed, PER_PROGRAM), *BUILDS[(seed - 1) % len(BUILDS)], HERE)
    folder = translated.parent
    run("gcc", HERE, "-w", "-DSYNCHRONOUS", "main.c", "-o", "synchronous", cwd=folder)
    expected, found = (run(each).splitlines() for each in (folder / "synchronous", translated))
    settings = f"with WEFT_TEST_SEED={seed} WEFT_TEST_FUNCTIONS={PER_PROGRAM * 4}"
    assert len(expected) >= PER_PROGRAM
    for wanted, given in zip(expected, found, strict=True):
        assert wanted == given, f"{settings}: {given}, not {wanted}"
    shutil.rmtree(folder)


SEEDS = range(FIRST_SEED, FIRST_SEED - (-FUNCTIONS // PER_PROGRAM))
Seeds = cases(agrees, ((f"seed {seed}", seed) for seed in SEEDS))

"""Finds the programs that a run needs, building those in build/peers on demand."""

import functools
import shutil
import subprocess

from . import progress
from .paths import BENCHES, BUILD, PEERS


@functools.cache
def why_missing(program: str) -> str | None:
    """None once the program, named as in `Contestant.programs`, is ready to run."""
    if "/" not in program:
        return None if shutil.which(program) else f"{program} is not installed"
    path = BUILD / program
    if path.parent == PEERS:
        return _build(path.name)
    return None if path.exists() else f"build/{program} has not been built"


def _build(target: str) -> str | None:
    if not shutil.which("make"):
        return "make is not installed"
    progress.note(f"building {target}")
    PEERS.mkdir(parents=True, exist_ok=True)
    log = PEERS / f"{target}.log"
    with log.open("wb") as output:
        command = ["make", "--silent", "-C", str(BENCHES), target]
        status = subprocess.run(command, stdout=output, stderr=subprocess.STDOUT).returncode
    return f"{target} did not build; see build/peers/{log.name}" if status else None

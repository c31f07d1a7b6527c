"""Reads a build's compile_commands.json."""

import json
import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

NINJA_PATH = r"((?:\$.|[^ :\n$])+)"
TRANSLATION_RULE = re.compile(
    rf"^build {NINJA_PATH}: CUSTOM_COMMAND\w* {NINJA_PATH} .*weft-cc", re.M
)


class Entry(NamedTuple):
    file: Path  # as the user wrote it
    directory: Path
    words: list[str]


def translated_sources(directory: Path) -> dict[Path, Path]:
    """Gives the source of each file that a Meson build generates with weft-cc."""
    ninja = directory / "build.ninja"
    rules = TRANSLATION_RULE.findall(ninja.read_text()) if ninja.is_file() else []

    def path(name: str) -> Path:
        return (directory / re.sub(r"\$(.)", r"\1", name)).resolve()

    return {path(output): path(source) for output, source in rules}


def read_entries(path: Path) -> Iterator[Entry]:
    entries, sources = json.loads(path.read_text()), translated_sources(path.parent)
    for entry in entries:
        directory = Path(entry["directory"])
        file = (directory / entry["file"]).resolve()
        words = entry.get("arguments") or shlex.split(entry["command"])
        yield Entry(sources.get(file, file), directory, words)

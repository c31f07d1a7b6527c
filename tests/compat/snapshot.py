"""Freezes a release's headers and some of its programs in an archive, so tests need no history.

usage: python3 -m tests.compat.snapshot
"""

import io
import lzma
import subprocess
import tarfile
from pathlib import Path

COMMIT = "55dd7705b4a6d1c61708a826c15963b959a61485"
ARCHIVE = Path(__file__).with_name("release.tar.xz")
ROOT = Path(__file__).resolve().parents[2]

SUPPORT = ["tests/support/harness.c", "tests/support/process.c", "tests/support/tasks.c"]
SERVER = "examples/common/server.c"
SCENARIOS = "connections datagrams files processes scenario sockets streams sync tasks terminals"

# The sources of each program. None of them includes a private header of the library, but for the
# scenarios' random numbers, which are all inline.
PROGRAMS = {
    "echo_server": ["examples/echo_server.c", SERVER],
    "proxy": ["examples/proxy.c", SERVER],
    "file_copy": ["examples/file_copy.c"],
    "pipeline": ["examples/pipeline.c"],
    "cases": [
        *SUPPORT,
        *(f"tests/task/{name}.c" for name in ("async", "join", "region", "scope", "select")),
        *(f"tests/sync/{name}.c" for name in ("support", "channel", "events", "locks")),
        "tests/time/sleep.c",
        "tests/blocking/pool.c",
        "tests/io/file/file.c",
        "tests/io/process/process.c",
        "tests/io/stream/stream.c",
    ],
    "scenarios": [
        "tests/support/harness.c",
        *(f"tests/faults/scenarios/{name}.c" for name in (*SCENARIOS.split(), "tls", "workers")),
    ],
}
# Each of these has a script in tests/examples, which runs it and gives it traffic.
EXAMPLES = ("echo_server", "proxy", "file_copy", "pipeline")
PATHS = [
    "include",
    "examples/common/server.h",
    "src/base/random.h",
    "tests/faults/scenarios",
    "tests/io/stream/fixtures.h",
    "tests/sync/support.h",
    *(source.removesuffix(".c") + ".h" for source in SUPPORT),
    *(f"tests/examples/{name}.py" for name in ("example", *EXAMPLES)),
    *(source for sources in PROGRAMS.values() for source in sources),
]


def has_history() -> bool:
    probe = ["git", "cat-file", "-e", f"{COMMIT}^{{commit}}"]
    return (ROOT / ".git").exists() and not subprocess.call(
        probe, cwd=ROOT, stderr=subprocess.DEVNULL
    )


def from_history() -> bytes:
    """Gives an uncompressed archive."""
    return subprocess.check_output(["git", "archive", "--format=tar", COMMIT, *PATHS], cwd=ROOT)


def contents(archive: bytes) -> dict[str, bytes]:
    """Gives the files of an archive by their paths."""
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        files = {member.name: tar.extractfile(member) for member in tar}
        return {name: file.read() for name, file in files.items() if file}


def unpack(folder: Path) -> None:
    for name, content in contents(ARCHIVE.read_bytes()).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


if __name__ == "__main__":
    ARCHIVE.write_bytes(lzma.compress(from_history()))

"""Builds the test programs, boots a guest that holds them, and reports what they print.

Tests that are scripts need the host's tools, so they are left out. The models only run if named.
"""

import json
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from tools.vm.machines import MACHINES, Machine

LONGEST_RUN = "2h"


class Test(NamedTuple):
    name: str
    command: list[str]
    environment: dict[str, str]


def choose_tests(build: Path, machine: Machine, names: list[str]) -> list[Test]:
    tests = [
        Test(Path(path).name, [str(build / path), "--timeout=600", "--jobs=1"], {})
        for path in machine.own_tests
    ]
    for test in json.loads((build / "meson-info/intro-tests.json").read_text()):
        is_wanted = test["name"] in names or "weft:model" not in test["suite"]
        if is_wanted and Path(test["cmd"][0]).is_relative_to(build):
            tests.append(Test(test["name"], test["cmd"], test["env"]))
    known = {test.name for test in tests}
    if unknown := set(names) - known:
        sys.exit(f"no test named {', '.join(unknown)}; there are: {', '.join(sorted(known))}")
    return [test for test in tests if test.name in names or not names]


def pack(home: Path, tests: list[Test], programs: set[Path]) -> Path:
    """Gives an initial file system, in which each program has the same path as here."""
    stage, image = home / "stage", home / "initramfs"
    shutil.rmtree(stage, ignore_errors=True)
    unused = shutil.ignore_patterns("*.a", "include", "share", "gconv")
    shutil.copytree(home / "root", stage, symlinks=True, ignore=unused)
    shutil.copy(Path(__file__).with_name("init.sh"), stage / "init")
    for program in programs:
        folder = stage / program.parent.relative_to("/")
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(program, folder)
    with (stage / "tests").open("w") as script:
        print("cd", shlex.quote(str(home / "build")), file=script)
        for name, command, environment in tests:
            settings = [f"{key}={value}" for key, value in environment.items()]
            print(shlex.join(["run", name, "env", *settings, *command]), file=script)
    with image.open("wb") as output:
        archive = "find . | cpio --quiet --create --format=newc --owner=0:0"
        subprocess.run(archive, shell=True, cwd=stage, stdout=output, check=True)
    shutil.rmtree(stage)
    return image


def boot(home: Path, machine: Machine, image: Path) -> Iterator[str]:
    """Gives the lines of the console, and keeps them in a file."""
    # A busy host starves the emulated CPUs, which the kernel must not take for a fault.
    settings = (
        f"console={machine.console} quiet panic=-1 nowatchdog no_timer_check mitigations=off "
        "rcupdate.rcu_cpu_stall_suppress=1 cryptomgr.notests"
    )
    command = [
        *("nice", "-n", "19", "timeout", "--foreground", LONGEST_RUN, *machine.command),
        *("-accel", "tcg", "-nodefaults", "-display", "none", "-no-reboot", "-serial", "stdio"),
        *("-kernel", str(home / "kernel"), "-initrd", str(image), "-append", settings),
    ]
    with (
        (home / "console.log").open("w", buffering=1) as log,
        subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as qemu,
    ):
        for raw in qemu.stdout or ():
            line = raw.decode(errors="replace").rstrip()
            print(line, file=log)
            yield line


def follow(console: Iterable[str]) -> Iterator[dict[str, str]]:
    """Gives each finished program's record, in the form of Meson's test log."""
    name, output = "", list[str]()
    for line in console:
        match line.split(maxsplit=2):
            case ["@@", "booted", system]:
                print(system, flush=True)
            case ["@@", "begin", name]:
                output = []
            case ["@@", "end", status]:
                result = {"0": "OK", "77": "SKIP"}.get(status, "FAIL")
                print(f"{name:24} {result}", *output * (result == "FAIL"), sep="\n", flush=True)
                yield {"name": name, "result": result, "stdout": "\n".join(output)}
            case _:
                output.append(line)


def main() -> None:
    architecture, *names = sys.argv[1:]
    machine, home = MACHINES[architecture], Path("build/vm", architecture).resolve()
    build = home / "build"
    ninja = ["ninja", "--quiet", "-C", str(build)]

    tests = choose_tests(build, machine, names)
    words = {Path(word) for test in tests for word in test.command}
    programs = {word for word in words if word.is_relative_to(build)}
    if subprocess.call([*ninja, *(str(program.relative_to(build)) for program in programs)]):
        sys.exit("the tests did not build")

    records = list(follow(boot(home, machine, pack(home, tests, programs))))
    for test in tests[len(records) :]:
        print(f"{test.name:24} did not finish; see {home / 'console.log'}")
        records.append({"name": test.name, "result": "FAIL"})
    (home / "testlog.json").write_text("".join(json.dumps(record) + "\n" for record in records))
    sys.exit(any(record["result"] == "FAIL" for record in records))


if __name__ == "__main__":
    main()

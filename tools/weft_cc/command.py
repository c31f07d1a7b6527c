"""The command line. The script `weft-cc` has already dealt with files that need no translation."""

import gc
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from ..weft_check import flags, plain
from ..weft_check.findings import findings_in
from ..weft_check.source import ENCODING, Mistake
from ..weft_check.syntax import ParseError
from .invocation import Argument, Invocation
from .unit import translate

HELP = """\
usage: weft-cc [ccache] COMPILER ARGUMENT...
       weft-cc --emit COMPILER FLAG... SOURCE [-o OUTPUT]
       weft-cc --meson SOURCE OUTPUT DEPFILE

Runs gcc or clang, first translating the async functions in each C file that includes
<weft/plain.h>. It needs clang 14 or later to parse them; WEFT_CLANG names which.

  --emit    Write one file's translation, which needs neither weft-cc nor any header to compile.
  --meson   Do so as a Meson generator, with the flags that the build will compile OUTPUT with.
"""
# Compilers define these, although a program may take the names for its own.
PREDEFINED = ("linux", "unix", "i386", "WIN32", "WIN64", "WINNT")


class Failure(Exception):
    """Holds what there is to print. The compiler may have printed the reason itself."""


class Translated(NamedTuple):
    text: str
    is_clang: bool


def parser_for(invocation: Invocation, is_clang: bool) -> plain.Clang:
    program = os.environ.get("WEFT_CLANG") or (invocation.compiler if is_clang else "clang")
    if not shutil.which(program):
        raise Failure(f"weft-cc: {program} is not installed; WEFT_CLANG names another\n")
    language = flags.of_language(invocation.flags)
    if not is_clang:
        machine = subprocess.check_output([invocation.compiler, "-dumpmachine"], text=True)
        # The two compilers do not know the same processors, and no type depends on which it is.
        language = [f"--target={machine.strip()}", *(f for f in language if "march" not in f)]
    return plain.Clang(program, language)


def translate_source(invocation: Invocation, preprocess: list[str]) -> Translated:
    done = subprocess.run([*preprocess, *plain.PREPROCESS], stdout=subprocess.PIPE)
    if done.returncode != 0:
        raise Failure("")
    text = done.stdout.decode(ENCODING)
    is_clang = plain.is_from_clang(text)
    unit = plain.parse(text, parser_for(invocation, is_clang))
    if findings := findings_in(unit, Path.cwd()):
        raise Failure("".join(f"{line}\n" for line in findings))
    return Translated(translate(unit, invocation, is_clang), is_clang)


def includes_plain_h(invocation: Invocation, source: Argument) -> bool:
    command = [*invocation.preprocessing(source, False), "-E", "-dM", "-w", "-DWEFT__TRANSLATING"]
    done = subprocess.run(command, capture_output=True)
    return b"#define WEFT__BY_STYLE(" in done.stdout


def launch(invocation: Invocation) -> int:
    sources = invocation.sources
    if len(sources) > 1:
        sources = [each for each in sources if includes_plain_h(invocation, each)]
    if invocation.has("-E", "-M", "-MM"):
        return subprocess.call([*invocation.compiling({}), "-DWEFT__TRANSLATING"])
    if not sources:
        raise Failure("weft-cc: only a named C file can be translated\n")
    with tempfile.TemporaryDirectory(prefix="weft-cc-") as folder:
        files, extra = {}, []
        for number, source in enumerate(sources):
            text, is_clang = translate_source(invocation, invocation.preprocessing(source))
            extra = ["-Qunused-arguments"] if is_clang else []
            # The compiler names its default outputs after this file.
            files[source] = Path(folder, str(number), Path(source.first).stem + ".i")
            files[source].parent.mkdir()
            files[source].write_text(text, ENCODING)
        return subprocess.call([*invocation.compiling(files), *extra])


def as_source_file(text: str, invocation: Invocation) -> bytes:
    """The compiler preprocesses a `.c` file, and none of its macros may expand a second time."""
    given = (re.match(r"-D(\w+)", "".join(each.words)) for each in invocation.arguments)
    names = dict.fromkeys([*PREDEFINED, *(found[1] for found in given if found)])
    return ("".join(f"#undef {name}\n" for name in names) + text).encode(ENCODING)


def emit(invocation: Invocation) -> int:
    if len(invocation.sources) != 1:
        raise Failure("weft-cc: --emit takes one C file\n")
    text, _ = translate_source(invocation, invocation.preprocessing(invocation.sources[0]))
    if output := invocation.value("-o"):
        Path(output).write_bytes(as_source_file(text, invocation))
    else:
        sys.stdout.buffer.write(as_source_file(text, invocation))
    return 0


def generate_for_meson(source: str, output: str, depfile: str) -> int:
    """Meson tells a generator nothing of its target, but has listed how it compiles the output."""
    database = Path("compile_commands.json")
    entries = json.loads(database.read_text())
    entry = next((e for e in entries if Path(e["file"]).resolve() == Path(output).resolve()), None)
    if not entry:
        raise Failure(f"weft-cc: no target in {database} compiles {output}\n")
    invocation = Invocation(shlex.split(entry["command"]))
    preprocess = invocation.preprocessing(Argument((source,)), with_dependencies=False)
    text, _ = translate_source(invocation, [*preprocess, "-MD", "-MF", depfile, "-MQ", output])
    Path(output).write_bytes(as_source_file(text, invocation))

    # The flags and the translator decide the output too.
    tools = Path(__file__).resolve().parents[1]
    inputs = [database, *sorted(tools.glob("weft_c*/*.py"))]
    names = " ".join(str(each).replace(" ", "\\ ") for each in inputs)
    Path(depfile).write_text(f"{Path(depfile).read_text().rstrip()} {names}\n")
    return 0


def main(words: list[str]) -> int:
    # clang's trees are large, deep and free of cycles.
    gc.disable()
    sys.setrecursionlimit(20_000)
    try:
        match words:
            case ["--help" | "-h"]:
                print(HELP, end="")
                return 0
            case ["--emit", _, *_]:
                return emit(Invocation(words[1:]))
            case ["--meson", source, output, depfile]:
                return generate_for_meson(source, output, depfile)
            case [compiler, *_] if not compiler.startswith("-"):
                return launch(Invocation(words))
        print(HELP, end="", file=sys.stderr)
        return 2
    except Mistake as mistake:
        print(mistake, file=sys.stderr)
    except (Failure, ParseError) as failure:
        print(failure, end="", file=sys.stderr)
    except OSError as error:
        print(f"weft-cc: {error}", file=sys.stderr)
    return 1

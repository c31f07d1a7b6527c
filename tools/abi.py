"""Records the library's ABI with libabigail, and compares a build with the record.

There are two records. One is of the exported symbols. The other is of the types in the headers,
since many of them, such as an awaitable's arguments, are reachable from no symbol.
"""

import argparse
import re
import subprocess
import sys
import tempfile
import xml.etree.ElementTree as xml
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
RECORDS = ROOT / "tests/abi"
NAMES = ("symbols.abi", "types.abi")
PORTABLE = ["--no-corpus-path", "--no-comp-dir-path", "--no-show-locs", "--short-locs"]
PORTABLE += ["--no-elf-needed", "--type-id-style", "hash"]
# Members may be added at the end of these: each is passed with its size, or only weft makes it.
# Options with a `reserved` member are not, so their size is fixed.
GROWABLE = re.compile(r"weft_\w*(options|metrics)|weft_stall|weft_buffer")
# A call's type ends with the member that gives its result, whose name differs in a blocking job.
CALL_TYPE = re.compile(
    r"(weft__result|weft__only_for_blocking_functions)\[0\];[^{]*?} (weft_\w+__call);"
)


def build_type_probe(include: Path, folder: Path) -> Path:
    """Builds a library with a variable of each type that the headers define."""
    source, gcc = "#include <weft/weft.h>\n", ["gcc", f"-I{include}", "-x", "c", "-"]
    expanded = subprocess.check_output([*gcc, "-E", "-P"], input=source, text=True)
    for kind, name in re.findall(r"\b(struct|union|enum) (weft_\w+)\s*{", expanded):
        source += f"{kind} {name} *type_{name};\n"
    for result, name in sorted(set(CALL_TYPE.findall(expanded))):
        source += f"__typeof__((({name} *)0)->{result}[0]) result_{name};\n"
    probe = folder / "types.so"
    subprocess.run([*gcc, "-g", "-shared", "-o", probe], input=source, text=True, check=True)
    return probe


def record(library: Path, folder: Path, include: Path = ROOT / "include") -> None:
    public = ["--suppressions", str(RECORDS / "private_types.ini")]
    public += ["--exported-interfaces-only", "--drop-undefined-syms"]
    with tempfile.TemporaryDirectory() as scratch:
        sources = ([*public, str(library)], [str(build_type_probe(include, Path(scratch)))])
        for name, source in zip(NAMES, sources, strict=True):
            subprocess.run(["abidw", *PORTABLE, "--out-file", folder / name, *source], check=True)


def member_names(struct: xml.Element) -> list[str]:
    return [member.attrib["name"] for member in struct.iterfind("data-member/var-decl")]


def forget_appended_members(old: Path, new: Path) -> None:
    defined = ".//class-decl[@size-in-bits]"
    recorded = {struct.attrib["name"]: struct for struct in xml.parse(old).iterfind(defined)}
    tree = xml.parse(new)
    for struct in tree.iterfind(defined):
        before = recorded.get(struct.attrib["name"])
        if before is None or not GROWABLE.fullmatch(struct.attrib["name"]):
            continue
        size, kept = before.attrib["size-in-bits"], member_names(before)
        if "reserved" in kept:
            continue
        added = struct.findall("data-member")[len(kept) :]
        # A member in the old padding would be read from old programs' garbage.
        beyond = all(int(each.attrib["layout-offset-in-bits"]) >= int(size) for each in added)
        if added and beyond and member_names(struct)[: len(kept)] == kept:
            struct.set("size-in-bits", size)
            for member in added:
                struct.remove(member)
    # libabigail recognises its format only with single quotes.
    new.write_text(xml.tostring(tree.getroot(), "unicode").replace('"', "'"))


def breaks(library: Path, records: Path = RECORDS, include: Path = ROOT / "include") -> str:
    """Describes every difference from the records that is not an addition."""
    report = ""
    with tempfile.TemporaryDirectory() as scratch:
        record(library, Path(scratch), include)
        for old, new in ((records / name, Path(scratch, name)) for name in NAMES):
            forget_appended_members(old, new)
            done = subprocess.run(["abidiff", "--no-added-syms", old, new], capture_output=True)
            if done.returncode != 0:
                report += f"{old.name}:\n{(done.stdout + done.stderr).decode()}"
    return report


def main() -> None:
    parser = argparse.ArgumentParser("./dev abi", usage="%(prog)s [--update]")
    parser.add_argument("library", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--update", action="store_true", help="rewrite the record")
    options = parser.parse_args()
    if options.update:
        record(options.library, RECORDS)
    elif report := breaks(options.library):
        sys.exit(report)
    print("The record in tests/abi/ holds for this library.")


if __name__ == "__main__":
    main()

"""Adds `weft tasks` and `weft backtrace` to gdb. Load it with `source weft.py`.

It only reads memory, so it works on a core file, and it needs weft's debug information. It follows
runtime/reports/dump.c, but since nothing runs it can also show the chains of queued and
running tasks.
"""

import re
import time
import unicodedata
from collections.abc import Iterator
from functools import cache
from typing import Any

import gdb

Value = Any
# These two are macros, so not in the debug information.
AGE_SHIFT = 23
FRAME_OFFSET_SHIFT = 8
FOREVER = 2**63 - 1
KEPT_AT_EACH_END = 12
DEEPEST_BRANCH = 32


@cache
def constant(name: str) -> int:
    return int(gdb.parse_and_eval(name))


@cache
def struct(name: str) -> Any:
    return gdb.lookup_type(f"struct {name}")


def at(address: int, name: str) -> Value:
    return gdb.Value(address).cast(struct(name).pointer())


def escape(character: str) -> str:
    if "\udc80" <= character <= "\udcff":
        return f"\\x{ord(character) - 0xDC00:02x}"
    if character in '"\\':
        return "\\" + character
    if character == "\n":
        return "\\n"
    if unicodedata.category(character) in ("Cc", "Cf", "Zl", "Zp"):
        return f"\\u{ord(character):04x}"
    return character


def text(value: Value) -> str:
    return "".join(map(escape, value.string("utf-8", "surrogateescape")))


def name_of(function: Value) -> str:
    name = text(function["name"])
    return name.replace("weft__", "weft_", 1) if name.startswith("weft__") else name


def place(function: Value, line: Value) -> str:
    return f"{name_of(function)} at {text(function['file'])}:{int(line) or int(function['line'])}"


def follow(node: Value, link: str) -> Iterator[Value]:
    """Walks a list that a crash may have left with a loop."""
    seen = set()
    while int(node) and int(node) not in seen:
        seen.add(int(node))
        yield node
        node = node[link]


def is_built_in(frame: Value) -> bool:
    return bool(int(frame["function"]["flags"]) & constant("WEFT__BUILT_IN"))


def describe(frame: Value) -> str:
    function = frame["function"]
    if not is_built_in(frame) or not int(frame["line"]):
        return place(function, frame["line"])
    name, arguments = name_of(function), int(frame + 1)
    if name == "weft_sleep":
        duration = int(at(arguments, "weft_sleep__arguments")["duration"])
        return f"{name} for " + ("ever" if duration == FOREVER else f"{duration / 1e9:.3f} s")
    if name == "weft_join":
        handle = at(arguments, "weft__join__arguments")["handle"]
        return f"{name} of task {int(handle.cast(handle.type.pointer()).dereference()):#x}"
    return name


def branches_of(frame: Value) -> list[Value]:
    function = frame["function"]
    if int(frame["resume"]) != constant("WEFT__RESUME_BRANCHES"):
        return []
    state = int(frame) + (int(function["result_offset"] + function["result_size"]) + 7) // 8 * 8
    branches = follow(at(state, "weft__branches")["unfinished"], "next")
    return sorted(branches, key=lambda branch: int(branch["number"]))


def abridge(rows: list[str], indent: str) -> Iterator[str]:
    omitted = len(rows) - 2 * KEPT_AT_EACH_END
    if omitted >= 2:
        rows = [*rows[:KEPT_AT_EACH_END], f"... {omitted} more frames", *rows[-KEPT_AT_EACH_END:]]
    return (indent + row for row in rows)


def chain(strand: Value, depth: int = 1) -> Iterator[str]:
    indent = "    " * depth
    frames = list(follow(strand["frame"], "caller"))[::-1]
    yield from abridge([describe(frame) for frame in frames], indent)
    for branch in branches_of(strand["frame"]) if depth < DEEPEST_BRANCH else []:
        yield f"{indent}branch {int(branch['number'])}:"
        yield from chain(branch["nested"]["strand"], depth + 1)


def pointer_in(call: gdb.Frame | None, name: str) -> Value | None:
    """Gives a variable of a function on the stack, unless the optimiser has lost it."""
    try:
        return pointer if call and int(pointer := call.read_var(name)) else None
    except (ValueError, gdb.error):
        return None


def frame_in(call: gdb.Frame) -> Value | None:
    """Gives the frame that a function of weft's is stepping. Its callee may know that too."""
    frame = pointer_in(call, "frame")
    if frame is None and call.name() != "weft__strand_run":
        return pointer_in(call.newer(), "caller")
    return frame


def running_chain() -> list[str]:
    """Gives the chain of the selected thread's task, outermost first.

    A frame learns its line only when it suspends. So the functions that this poll has entered are
    read from the thread's stack, and their callers from the frame at which the poll began."""
    rows: list[str] = []
    call = gdb.newest_frame()
    while call:
        name, line = call.name() or "", call.find_sal()
        is_of_weft = re.fullmatch(r"weft__(\w+_step|strand_run)", name)
        if name.endswith("__body"):
            where = f" at {line.symtab.filename}:{line.line}" if line.symtab else ""
            rows.append(re.sub("^weft__", "weft_", name.removesuffix("__body")) + where)
        elif is_of_weft and (frame := frame_in(call)) is not None:
            if not rows or rows[-1].partition(" ")[0] != name_of(frame["function"]):
                rows.append(describe(frame))
            if name == "weft__strand_run":
                rows += map(describe, follow(frame["caller"], "caller"))
        if name == "weft__task_poll":
            break  # Whatever is further out has only spawned this task eagerly.
        call = call.older()
    return rows[::-1]


def has_flag(task: Value, flag: str) -> bool:
    return bool(int(task["flags"]) & constant(f"WEFT__TASK_{flag}"))


def first_frame(task: Value) -> Value:
    place = int(task) + (int(task["flags"]) >> FRAME_OFFSET_SHIFT & 0xFFFF)
    if has_flag(task, "FAR_FRAME"):
        return gdb.Value(place).cast(struct("weft__frame").pointer().pointer()).dereference()
    return at(place, "weft__frame")


def task_name(task: Value) -> str:
    membership = struct("weft__membership").sizeof * has_flag(task, "SCOPED")
    extras = at(int(task + 1) + membership, "weft__task_extras")
    given = text(extras["name"]) if has_flag(task, "EXTRAS") else ""
    return given or text(first_frame(task)["function"]["name"])


def cause_of_wait(task: Value) -> str:
    frame = task["strand"]["frame"]
    if is_built_in(frame) or int(frame["function"]["flags"]) & constant("WEFT__IS_REGION"):
        return name_of(frame["function"])
    for scope in follow(task["scopes"], "next_open"):
        if scope["owner_frame"] == frame and int(scope["closer"]["task"]):
            return "its scope's children"
    return "a waker"


def live_tasks(shared: Value) -> Iterator[Value]:
    head = shared["pool"]["listed"]
    for link in follow(head["next"], "next"):
        if link == head.address:
            return
        slab = at(int(link) - struct("weft__slab")["listing"].bitpos // 8, "weft__slab")
        first, size = int(slab + 1), int(slab["block_size"])
        for number in range(int(slab["carved"])):
            task = at(first + number * size, "weft__task")
            state = int(task["state"])
            if state < constant("WEFT__REFERENCE") or state & constant("WEFT__DONE"):
                continue
            if int(task["home"]) or has_flag(task, "BLOCKING"):
                yield task


def clock_of(registry: Value) -> int:
    """A core file has no clock, so the start of its last batch stands in."""
    if registry["shared"]["has_virtual_time"]:
        return int(registry["shared"]["virtual_time"])
    if gdb.selected_inferior().connection.type == "native":
        return time.monotonic_ns()
    slots = range(int(registry["slot_count"]))
    return max(int(registry["workers"][slot]["context"]["batch_start"]) for slot in slots)


def task_lines(task: Value, since_epoch: int) -> Iterator[str]:
    home, worker = task["home"], at(int(task["home"]), "weft__worker")
    rows = chain(task["strand"])
    if has_flag(task, "BLOCKING"):
        facts, rows = ["in the blocking pool"], iter([])
    elif not int(task["state"]) & constant("WEFT__ACTIVE"):
        facts = [f"waiting for {cause_of_wait(task)}"]
    elif home["task"] == task:
        facts = ["running"]
        resumed = f"resumed in {place(home['resumed_function'], home['resumed_line'])}"
        rows = abridge(chain_in(home) or [resumed], "    ")
    else:
        facts = ["queued"]
    if int(home):
        tie = "pinned to" if has_flag(task, "PINNED") else "on"
        facts.append(f"{tie} worker {int(worker['number'])}")
    if int(task["strand"]["root"]["state"]) & constant("WEFT__REGION_CANCELLED"):
        facts.append("cancelled")
    steps = ((since_epoch >> AGE_SHIFT) - int(task["born"]) + 2**31) % 2**32 - 2**31
    facts.append(f"age {(max(steps, 0) << AGE_SHIFT) / 1e9:.1f} s")
    yield f'task {int(task):#x} "{task_name(task)}": {", ".join(facts)}'
    yield from rows


def write(line: str) -> None:
    charset = gdb.host_charset()
    gdb.write(line.encode(charset, "backslashreplace").decode(charset) + "\n")


def dump(address: int) -> None:
    registry = at(address, "weft__registry")
    since_epoch = clock_of(registry) - int(registry["shared"]["epoch"])
    count = 0
    write(f"runtime {address:#x}")
    for task in live_tasks(registry["shared"]):
        count += 1
        try:
            for line in task_lines(task, since_epoch):
                write(line)
        except gdb.MemoryError as error:
            write(f"    cannot read the rest of task {int(task):#x}: {error}")
    write(f"{count} task{'' if count == 1 else 's'}")


def contexts() -> Iterator[Value]:
    """Selects each thread that is in a runtime in turn, and gives its context."""
    selected = gdb.selected_thread()
    if selected is None:
        raise gdb.GdbError("weft tasks needs a stopped process or a core file")
    frame = gdb.selected_frame()
    try:
        for thread in gdb.selected_inferior().threads():
            thread.switch()
            if int(here := gdb.parse_and_eval("weft__here")):
                yield here
    finally:
        selected.switch()
        frame.select()


def chain_in(context: Value) -> list[str]:
    return [row for here in contexts() if here == context for row in running_chain()]


def runtimes_of_threads() -> list[int]:
    found = {int(here["shared"]) for here in contexts()}
    if not found:
        raise gdb.GdbError("no thread is in a runtime; name one, as in `weft tasks runtime`")
    return sorted(found)


def require_debug_information() -> None:
    constant.cache_clear()
    struct.cache_clear()
    try:
        struct("weft__task")
    except gdb.error:
        raise gdb.GdbError("weft's debug information is not loaded") from None


class Backtrace(gdb.Command):  # type: ignore[misc]
    """Show the chain of awaits of the task that the selected thread is running, outermost first.
    Usage: weft backtrace"""

    def invoke(self, _argument: str, _from_tty: bool) -> None:
        self.dont_repeat()
        require_debug_information()
        try:
            here = gdb.parse_and_eval("weft__here")
            if not int(here) or not int(here["task"]):
                raise gdb.GdbError("this thread is not running a task")
            write(f'task {int(here["task"]):#x} "{task_name(here["task"])}"')
            for row in running_chain():
                write(f"    {row}")
        except gdb.error as error:
            raise gdb.GdbError(f"weft backtrace: {error}") from None


class Tasks(gdb.Command):  # type: ignore[misc]
    """List a runtime's tasks, with their chains of awaits.
    Usage: weft tasks [RUNTIME]
    RUNTIME is an expression for a weft_runtime *. Without it, list every runtime with a thread."""

    def invoke(self, argument: str, _from_tty: bool) -> None:
        self.dont_repeat()
        require_debug_information()
        try:
            runtimes = [int(gdb.parse_and_eval(argument))] if argument else runtimes_of_threads()
            for runtime in runtimes:
                dump(runtime)
        except gdb.error as error:
            raise gdb.GdbError(f"weft tasks: {error}") from None


class Weft(gdb.Command):  # type: ignore[misc]
    """Look inside the weft async runtime."""


Weft("weft", gdb.COMMAND_STATUS, gdb.COMPLETE_COMMAND, True)
Backtrace("weft backtrace", gdb.COMMAND_STACK)
Tasks("weft tasks", gdb.COMMAND_STATUS, gdb.COMPLETE_EXPRESSION)

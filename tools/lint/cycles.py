"""Fails when one of the files named is part of a circle of includes.

x.c and x.h count as one module. The folders of the I/O calls have no fixed order, so a circle
between those is refused too.
"""

import sys
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from pathlib import Path

from tools.lint.includes import includes_of
from tools.lint.layers import RANKS, Part, part_of

Graph = dict[str, set[str]]
Grouping = Callable[[Path], str | None]  # gives a file's node, or None to leave it out


def module_of(file: Path) -> str:
    return str(file.with_suffix(""))


def call_folder_of(file: Path) -> str | None:
    """A module directly in io/ stands for itself."""
    if part_of(file) != Part.CALLS:
        return None
    return f"io/{file.parts[1]}/" if len(file.parts) > 2 else module_of(file)


def read_graph(node_of: Grouping) -> Graph:
    graph: Graph = defaultdict(set)
    for folder in (*RANKS, "http", "include"):
        for file in Path(folder).rglob("*.[ch]"):
            own = node_of(file)
            others = (node_of(include.path) for include in includes_of(file) if include.path)
            if own:
                graph[own] |= {other for other in others if other and other != own}
    return graph


def shortest_circle(graph: Graph, start: str) -> list[str] | None:
    paths, seen = deque([[start]]), set()
    while paths:
        path = paths.popleft()
        for node in sorted(graph[path[-1]]):
            if node == start:
                return path
            if node not in seen:
                seen.add(node)
                paths.append([*path, node])
    return None


def findings(files: list[Path], node_of: Grouping) -> Iterator[str]:
    graph = read_graph(node_of)
    reported: set[str] = set()
    for node in filter(None, map(node_of, files)):
        if node not in reported and (circle := shortest_circle(graph, node)):
            reported.update(circle)
            yield f"these include each other in a circle: {' -> '.join([*circle, node])}"


def main() -> int:
    files = [Path(name) for name in sys.argv[1:]]
    found = [*findings(files, module_of), *findings(files, call_folder_of)]
    for finding in found:
        print(finding)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())

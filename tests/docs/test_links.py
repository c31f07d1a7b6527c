"""Every relative link in the README and the manual leads to a file, and to the heading it names."""

import re
import unittest
from pathlib import Path

from tests.support.programs import ROOT, scratch

CODE_BLOCK = re.compile(r"^ *```.*?^ *```", re.MULTILINE | re.DOTALL)
CODE_SPAN = re.compile(r"`[^`]*`")
HEADING = re.compile(r"^#+ +(.*)", re.MULTILINE)
LINK = re.compile(r"\]\(([^)\s]+)[^)]*\)")
HAS_SCHEME = re.compile(r"[a-z]+:")


def prose(page: Path) -> str:
    return CODE_BLOCK.sub("", page.read_text())


def anchors(page: Path) -> set[str]:
    """Names the headings as GitHub does, which numbers the repeats of a name from 1."""
    names: set[str] = set()
    for heading in HEADING.findall(prose(page)):
        name = stem = re.sub(r"[^\w -]", "", LINK.sub("", heading).lower()).replace(" ", "-")
        repeats = 0
        while name in names:
            repeats += 1
            name = f"{stem}-{repeats}"
        names.add(name)
    return names


def leads_somewhere(page: Path, link: str) -> bool:
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    if not anchor:
        return target.exists()
    return target.is_file() and anchor in anchors(target)


def broken_links(page: Path) -> list[str]:
    links = LINK.findall(CODE_SPAN.sub("", prose(page)))
    return [link for link in links if not (HAS_SCHEME.match(link) or leads_somewhere(page, link))]


class Links(unittest.TestCase):
    def test_each_leads_somewhere(self):
        for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]:
            with self.subTest(page=page.name):
                self.assertEqual(broken_links(page), [])

    def test_a_missing_file_or_heading_is_found(self):
        page = scratch() / "page.md"
        page.write_text(
            "# The `x.y` call\n## Limits\n## Limits\n```sh\n# Comment\n[code](no.md)\n```\n"
            "[a](#the-xy-call) [b](page.md#limits-1) [c](https://example.com) `[d](code)`\n"
            "[e](gone.md) [`f`](#comment) ![g](page.md#limits-2)\n"
        )
        self.assertEqual(broken_links(page), ["gone.md", "#comment", "page.md#limits-2"])

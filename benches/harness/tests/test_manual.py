"""A run is saved, read back and published without losing or inventing a figure."""

import unittest

from .. import export, manual, tables
from ..catalogue import WORKLOADS
from ..paths import DOCS
from .test_catalogue import made_up_results


def whole_run() -> export.Run:
    finished = [(workload, made_up_results(workload)) for workload in WORKLOADS.values()]
    return export.Run("a machine", False, finished)


class ManualTests(unittest.TestCase):
    def test_a_saved_run_gives_the_same_report(self) -> None:
        run = whole_run()
        run.finished[0][1].fail("1 worker", "go", "wrong answer")
        run.finished[0][1].skipped["smol"] = "not built"
        again = export.from_json(export.as_json(run))
        self.assertEqual(
            [tables.section(*each) for each in again.finished],
            [tables.section(*each) for each in run.finished],
        )

    def test_only_the_marked_parts_are_rewritten(self) -> None:
        page = manual.rewrite(
            "before\n<!-- leads: fanout -->\nold\n<!-- end -->\nafter", whole_run()
        )
        self.assertRegex(page, r"(?s)^before\n<!-- leads: fanout -->\n.*<!-- end -->\nafter$")
        self.assertNotIn("old", page)
        self.assertIn("| 1 worker | ns each | 2.00 ±25% | 2.00 / 4.00 | 2.00× (2.00–2.00) |", page)

    def test_a_missed_target_is_shown(self) -> None:
        page = manual.rewrite("<!-- targets: -->\n<!-- end -->", whole_run())
        self.assertIn("| `nqueens` | 3 times Tokio | 1 worker | 2.00×", page)
        self.assertNotIn("`fanout`", page)

    def test_publishing_twice_changes_nothing_more(self) -> None:
        run = whole_run()
        once = manual.rewrite((DOCS / "performance.md").read_text(encoding="utf-8"), run)
        self.assertEqual(once.count("<!-- end -->"), len(manual.PART.findall(once)))
        self.assertEqual(manual.rewrite(once, run), once)

    def test_a_failed_run_is_shown(self) -> None:
        run = whole_run()
        run.finished[0][1].fail("1 worker", "smol", "wrong answer")
        self.assertIn("smol failed", manual.rewrite("<!-- targets: -->\n<!-- end -->", run))

    def test_a_separate_group_and_the_rest_are_published_apart(self) -> None:
        rest = "<!-- machine: -->\nold\n<!-- end --><!-- targets: -->\nold\n<!-- end -->"
        own = "<!-- machine: simulation -->\nold\n<!-- end -->"
        alone, others = whole_run(), whole_run()
        names = manual.workloads_named("simulation")
        alone.finished = [each for each in alone.finished if each[0].name in names]
        others.finished = [each for each in others.finished if each[0].name not in names]
        for run, kept, replaced in ((alone, rest, own), (others, own, rest)):
            manual.check_complete(run)
            self.assertEqual(manual.rewrite(kept, run), kept)
            self.assertNotIn("old", manual.rewrite(replaced, run))
        del alone.finished[0]
        with self.assertRaisesRegex(manual.IncompleteRunError, "lacks exchange$"):
            manual.check_complete(alone)

    def test_a_partial_run_is_not_published(self) -> None:
        run = whole_run()
        manual.check_complete(run)
        del run.finished[0]
        with self.assertRaisesRegex(manual.IncompleteRunError, "lacks spawn$"):
            manual.check_complete(run)

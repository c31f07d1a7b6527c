"""The catalogue, the answers and the documents agree with each other."""

import unittest

from ..catalogue import WORKLOADS
from ..manual import PART, workloads_named
from ..paths import BENCHES, DOCS
from ..probes import answers
from ..probes.tasks import Task
from ..results import Results
from ..workload import Workload

TASKS = {
    case.probe.workload
    for workload in WORKLOADS.values()
    for case in workload.cases
    if isinstance(case.probe, Task)
}


def made_up_results(workload: Workload) -> Results:
    """weft's figures are 1 to 3, and everybody else's are twice as large."""
    results = Results()
    for case in workload.cases:
        for contestant in case.contestants:
            scale = 1 if contestant.name == "weft" else 2
            for turn in (1, 2, 3):
                sample = {metric.key: float(turn * scale) for metric in workload.metrics}
                results.add(case.label, contestant.name, sample)
    return results


class CatalogueTests(unittest.TestCase):
    def test_the_closed_form_of_work_equals_its_steps(self) -> None:
        for seed, units in ((0, 0), (7, 1), (2**24 - 1, 3)):
            state = seed
            for _ in range(800 * units):
                state = (state * 6364136223846793005 + 1) % 2**64
            self.assertEqual(answers.work(seed, units), state >> 40)

    def test_queens_match_the_known_counts(self) -> None:
        self.assertEqual(answers.queens(8), (92, 2057))

    def test_every_task_workload_has_a_definition_and_an_answer(self) -> None:
        readme = (BENCHES / "README.md").read_text(encoding="utf-8")
        rows = [line.split("|")[1] for line in readme.splitlines() if line.startswith("| `")]
        for name in TASKS:
            with self.subTest(name):
                self.assertTrue(any(f"`{name}`" in row for row in rows))
                self.assertGreater(answers.answer(name, 8), 0)

    def test_the_manual_shows_every_workload(self) -> None:
        page = (DOCS / "performance.md").read_text(encoding="utf-8")
        lists = [names for _, _, names, _ in PART.findall(page) if names]
        shown = {name for names in lists for name in workloads_named(names)}
        self.assertEqual(shown, set(WORKLOADS))

    def test_a_quick_run_judges_every_main_target(self) -> None:
        for workload in WORKLOADS.values():
            quick = workload.quickened()
            results = made_up_results(workload)
            expected = [
                verdict
                for target in workload.targets or workload.further_targets
                for verdict in target.judge(workload.cases, results)
            ]
            with self.subTest(workload.name):
                self.assertEqual(quick.verdicts(made_up_results(quick)), expected)

    def test_a_quick_run_leaves_out_peers_that_no_main_target_names(self) -> None:
        names = {c.name for case in WORKLOADS["echo"].quickened().cases for c in case.contestants}
        self.assertEqual(names, {"weft", "tokio", "bare-io_uring"})

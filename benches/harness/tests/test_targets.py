"""Targets are judged in the right direction, and never on missing evidence."""

import unittest

from ..catalogue import WORKLOADS
from ..metrics import RATE, TIME, Metric
from ..model import Case, Contestant
from ..probes.tasks import Task
from ..results import Results, Summary
from ..targets import AtMost, Beats, Scales, Target

RIVALS = [Contestant("a", {}), Contestant("b", {})]
CASES = [Case("case", Task("spawn", 1), RIVALS)]


def measured(metric: Metric, **runs: list[float]) -> Results:
    results = Results()
    for name, values in runs.items():
        for value in values:
            results.add("case", name, {metric.key: value})
    return results


def status(target: Target, results: Results) -> str:
    (verdict,) = target.judge(CASES, results)
    return verdict.status


class TargetTests(unittest.TestCase):
    def test_the_best_rival_sets_the_bar(self) -> None:
        target = Beats("", TIME, 3, RIVALS)
        self.assertEqual(status(target, measured(TIME, weft=[10], a=[30], b=[99])), "met")
        self.assertEqual(status(target, measured(TIME, weft=[10], a=[99], b=[29])), "missed")

    def test_a_higher_rate_is_better(self) -> None:
        target = Beats("", RATE, 1, RIVALS)
        self.assertEqual(status(target, measured(RATE, weft=[10], a=[9], b=[8])), "met")
        self.assertEqual(status(target, measured(RATE, weft=[10], a=[9], b=[11])), "missed")

    def test_an_absent_rival_prevents_a_win_but_not_a_loss(self) -> None:
        target = Beats("", TIME, 1, RIVALS)
        self.assertEqual(status(target, measured(TIME, weft=[10], a=[20])), "not measured")
        self.assertEqual(status(target, measured(TIME, weft=[10], a=[5])), "missed")

    def test_noise_counts_only_where_the_target_allows_it(self) -> None:
        results = measured(RATE, weft=[8, 9, 10], a=[10] * 3, b=[1] * 3)
        self.assertEqual(status(Beats("", RATE, 1, RIVALS), results), "missed")
        self.assertEqual(status(Beats("", RATE, 1, RIVALS, within_noise=True), results), "met")

    def test_drift_that_both_share_cancels_out(self) -> None:
        results = measured(TIME, weft=[10, 50, 20], a=[20, 100, 40])
        lead = results.lead("case", "a", TIME)
        self.assertEqual(lead and lead.interval, (2, 2))

    def test_one_lucky_turn_of_many_is_not_within_noise(self) -> None:
        results = measured(RATE, weft=[9.0] * 11 + [11.0], a=[10] * 12, b=[1] * 12)
        self.assertEqual(status(Beats("", RATE, 1, RIVALS, within_noise=True), results), "missed")

    def test_the_interval_matches_the_sign_test_tables(self) -> None:
        for count, ranks in {5: (1, 5), 9: (2, 8), 18: (5, 14), 100: (40, 61)}.items():
            self.assertEqual(Summary(list(range(1, count + 1))).interval, ranks)

    def test_a_failure_discards_earlier_runs(self) -> None:
        results = measured(TIME, weft=[1])
        self.assertEqual(status(AtMost("", TIME, 1), results), "met")
        results.fail("case", "weft", "wrong answer")
        self.assertEqual(status(AtMost("", TIME, 1), results), "not measured")

    def test_scaling_compares_weft_with_itself(self) -> None:
        results = measured(TIME, weft=[10])
        results.add("base", "weft", {TIME.key: 19})
        self.assertEqual(status(Scales("", TIME, 1.8, "case", "base"), results), "met")
        self.assertEqual(status(Scales("", TIME, 2.0, "case", "base"), results), "missed")

    def test_every_target_in_the_catalogue_can_be_judged(self) -> None:
        for workload in WORKLOADS.values():
            results = Results()
            for case in workload.cases:
                for contestant in case.contestants:
                    self.assertIn(case.probe.service, contestant.programs)
                    results.add(case.label, contestant.name, {m.key: 1 for m in workload.metrics})
            for target in (*workload.targets, *workload.further_targets):
                with self.subTest(workload=workload.name, target=target):
                    statuses = {each.status for each in target.judge(workload.cases, results)}
                    self.assertTrue(statuses and "not measured" not in statuses)

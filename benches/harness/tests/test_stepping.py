"""The stepper's counts are exact, for a program whose instructions are known."""

import platform
import unittest

from .. import process, stepping
from ..paths import PEERS

ROUNDS = 500


@unittest.skipUnless(platform.machine() == "x86_64", "the stepper knows only x86-64")
class SteppingTests(unittest.TestCase):
    def setUp(self) -> None:
        self.specimen = self.enterContext(process.start([str(PEERS / "specimen")]))
        self.run_rounds(1)
        stepper = self.enterContext(stepping.step(self.specimen.pid))
        if not stepper:
            self.skipTest("ptrace is refused")
        self.stepper = stepper
        self.stepper.take()

    def run_rounds(self, rounds: int) -> int:
        self.specimen.write_line(str(rounds))
        return self.specimen.read_fields("ns")["ns"]

    def count_in_loop(self, rounds: int) -> tuple[int, int]:
        self.run_rounds(rounds)
        located = stepping.locate(self.specimen.pid, self.stepper.take())
        sites = [site for site, place in located if place.function.startswith("run_rounds")]
        return sum(s.count for s in sites), sum(s.count for s in sites if s.locked)

    def test_each_round_is_eight_instructions_and_two_are_locked(self) -> None:
        few, many = self.count_in_loop(1), self.count_in_loop(1 + ROUNDS)
        self.assertEqual((many[0] - few[0], many[1] - few[1]), (8 * ROUNDS, 2 * ROUNDS))

    def test_the_clock_moves_by_a_nanosecond_for_each_instruction(self) -> None:
        seemed = self.run_rounds(ROUNDS)
        sites = self.stepper.take()
        if any(site.system_call and site.count > 1 for site in sites):
            self.skipTest("reading the clock takes a system call here")
        self.assertGreater(seemed, 8 * ROUNDS)
        self.assertLess(seemed, sum(site.count for site in sites))

    def test_the_date_stands_still(self) -> None:
        def read_date() -> tuple[int, int]:
            self.specimen.write_line("1")
            fields = self.specimen.read_fields("date_ns", "date")
            return fields["date_ns"], fields["date"]

        first = read_date()
        self.assertEqual(read_date(), first)
        self.assertEqual(first[0] // 10**9, first[1])

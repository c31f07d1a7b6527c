"""The pipeline example.

usage: python3 -m tests.examples.pipeline PROGRAM
"""

import math
import unittest

from tests.examples.example import run


def count_primes(limit):
    is_prime = bytearray([0, 0] + [1] * limit)[:limit]
    for divisor in range(2, math.isqrt(limit) + 1):
        is_prime[divisor * divisor :: divisor] = bytes(
            len(range(divisor * divisor, limit, divisor))
        )
    return sum(is_prime)


class Pipeline(unittest.TestCase):
    def test_every_number_is_counted_once(self):
        for limit in 0, 3, 100_001:
            done = run(str(limit), "600000")
            self.assertEqual(done.stdout, f"{count_primes(limit)} primes below {limit}\n")
            self.assertEqual(done.returncode, 0)

    def test_a_stop_loses_no_range_that_was_handed_out(self):
        done = run(str(2**63 - 1), "20")
        primes, _, _, limit, *_ = done.stdout.split()
        self.assertIn("stopped", done.stdout)
        self.assertEqual(int(primes), count_primes(int(limit)))
        self.assertEqual(done.returncode, 0)

    def test_a_bad_argument_is_refused(self):
        self.assertEqual(run("many").returncode, 2)


if __name__ == "__main__":
    unittest.main()

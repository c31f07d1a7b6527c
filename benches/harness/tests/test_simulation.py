"""The simulation's probes notice what they are there to notice."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from .. import metrics
from ..model import Contestant, Round, RunError, Sample
from ..probes.simulation import Exchange, LinkedSimulation, Replay

REPLAYER = """
import sys
first, last = map(int, sys.argv[1:])
for seed in sorted(range(1, 5), reverse=first > last):
    print(f"seed={seed} digest={%s} restarts={%d} writes=1 replies=1 echoes=1 failures=1")
"""


def replay(digest: str, restarts: int = 1) -> Sample:
    with tempfile.NamedTemporaryFile("w") as script:
        script.write(REPLAYER % (digest, restarts))
        script.flush()
        contestant = Contestant("fake", {"replay": f"{sys.executable} {script.name}"})
        return Replay(4).measure(contestant, Round())


def count_linked(source: str, control: str) -> float:
    """Compiles a file at each path, from a build folder beside it."""
    with tempfile.TemporaryDirectory() as root:
        build = Path(root, "build")
        build.mkdir()
        for name, path in (("tasks", source), ("replay", control)):
            Path(root, path).parent.mkdir(parents=True, exist_ok=True)
            Path(root, path).write_text("int variable;\n", encoding="utf-8")
            subprocess.run(["cc", "-g", "-c", f"../{path}", "-o", name], cwd=build, check=True)
        contestant = Contestant("fake", {name: str(build / name) for name in ("tasks", "replay")})
        return LinkedSimulation("tasks").measure(contestant, Round())[metrics.SIMULATION_FILES.key]


class SimulationTests(unittest.TestCase):
    def test_a_lost_reply_fails(self) -> None:
        liar = Contestant("liar", {"exchange": "printf answer=45\\040ns=1\\040cpu_ns=1\\n%.0s"})
        with self.assertRaisesRegex(RunError, "answered 45, not 55"):
            Exchange("tcp", 16, 1, 10).measure(liar, Round())

    def test_unequal_runs_and_repeated_digests_are_counted(self) -> None:
        for digest, unequal, repeated in (
            ("seed", 0, 0),
            ("seed if seed != 3 else 10 + first", 1, 0),
            ("7", 0, 3),
        ):
            with self.subTest(digest):
                sample = replay(digest)
                self.assertEqual(sample[metrics.UNEQUAL_RUNS.key], unequal)
                self.assertEqual(sample[metrics.REPEATED_DIGESTS.key], repeated)

    def test_a_scenario_without_crashes_fails(self) -> None:
        with self.assertRaisesRegex(RunError, "no seed had any restarts"):
            replay("seed", restarts=0)

    def test_linked_files_of_the_simulation_are_counted(self) -> None:
        self.assertEqual(count_linked("io/drivers/simulated/world.c", "simulation/loop.c"), 1)
        self.assertEqual(count_linked("executor/loop.c", "simulation/loop.c"), 0)
        with self.assertRaisesRegex(RunError, "would mean nothing"):
            count_linked("executor/loop.c", "executor/loop.c")

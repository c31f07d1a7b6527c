"""The user instructions that a server's worker runs for each request, counted one by one."""

import os
import sys
from dataclasses import dataclass

from .. import counters, metrics, progress, stepping
from ..model import Contestant, OneShot, Round, RunError, Sample
from .servers import LOADGEN, Client, Server, connect, serve

WARM_UP_SECONDS = 0.3
PATIENCE_SECONDS = 300
ONE_WAVE_SECONDS = 0.02
"""The load generator finishes the wave that it is in, and a stepped wave takes longer than this."""


@dataclass(frozen=True)
class Stepped(OneShot):
    service: str
    options: str
    """For the load generator."""
    waves: int = 2

    tools = (LOADGEN, stepping.STEPPER)

    def measure(self, contestant: Contestant, this_round: Round) -> Sample:
        options = f"{self.options} --waves --patience {PATIENCE_SECONDS}"
        with serve(contestant, self.service, 1) as server, connect(server, options) as client:
            worker, elsewhere = _find_worker(server, client)
            # Each step is two switches between the stepper and the worker, so they share a CPU.
            with stepping.step(worker, sorted(os.sched_getaffinity(worker))) as stepper:
                if not stepper:
                    progress.note(f"{contestant.name} is not counted: ptrace is refused")
                    return {}
                _wave(client, stepper)  # This one pays for the interruption of attaching.
                waves = [_wave(client, stepper) for _ in range(self.waves)]
                requests = sum(answered for answered, _ in waves)
                sites = [site for _, ran in waves for site in ran]
                if not requests:
                    raise RunError("no request was sent while the worker was stepped")
                if this_round.show_functions:
                    table = stepping.breakdown(server.pid, sites, requests)
                    print(f"{contestant.name}:\n{table}\n", file=sys.stderr)
        return {
            metrics.USER_INSTRUCTIONS.key: sum(s.count for s in sites) / requests,
            metrics.LOCKED_INSTRUCTIONS.key: sum(s.count for s in sites if s.locked) / requests,
            metrics.STEPPED_CALLS.key: sum(s.count for s in sites if s.system_call) / requests,
            metrics.UNCOUNTED_CPU.key: 100 * elsewhere,
        }


def _find_worker(server: Server, client: Client) -> tuple[int, float]:
    """Gives the busiest thread at full speed, and the share of CPU time that the others take."""
    client.run(WARM_UP_SECONDS)
    before = counters.cpu_ns_by_thread(server.pid)
    client.run(WARM_UP_SECONDS)
    after = counters.cpu_ns_by_thread(server.pid)
    used = {thread: ns - before.get(thread, 0) for thread, ns in after.items()}
    if not any(used.values()):
        raise RunError("the kernel does not show the CPU time of threads")
    worker = max(used, key=lambda thread: used[thread])
    return worker, 1 - used[worker] / sum(used.values())


def _wave(client: Client, stepper: stepping.Stepper) -> tuple[int, list[stepping.Site]]:
    requests = client.run(ONE_WAVE_SECONDS, timeout=PATIENCE_SECONDS)["requests"]
    return requests, stepper.take()

"""Everything that a probe can report, and which direction is better."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Metric:
    key: str
    title: str
    higher_is_better: bool = False

    def advantage(self, ours: float, theirs: float) -> float:
        """How many times better `ours` is: above 1 is a win, whichever way the metric points."""
        top, bottom = (ours, theirs) if self.higher_is_better else (theirs, ours)
        if top == bottom:
            return 1.0
        return top / bottom if bottom > 0 else math.inf


TIME = Metric("ns_per_operation", "ns each")
TASK_CPU = Metric("cpu_ns_per_operation", "CPU ns each")
CORES = Metric("cores", "cores used")
PEAK_MEMORY = Metric("peak_megabytes", "peak MB")
MEMORY = Metric("bytes_each", "bytes each")
LATENESS = Metric("late_us", "µs late")
INSTRUCTIONS = Metric("instructions", "instructions each")
RATE = Metric("requests_per_second", "requests/s", higher_is_better=True)
CPU = Metric("cpu_us_per_request", "CPU µs/request")
SYSTEM_CALLS = Metric("system_calls_per_request", "system calls/request")
USER_INSTRUCTIONS = Metric("user_instructions_per_request", "user instructions/request")
LOCKED_INSTRUCTIONS = Metric("locked_instructions_per_request", "locked/request")
STEPPED_CALLS = Metric("stepped_system_calls_per_request", "system calls/request")
UNCOUNTED_CPU = Metric("uncounted_cpu_percent", "% of CPU on other threads")
P50 = Metric("p50_us", "median µs")
P99 = Metric("p99_us", "99th percentile µs")
SLOWEST_HEAVY = Metric("slowest_heavy_ms", "slowest heavy ms")
SHARE_ERROR = Metric("share_error_percent", "% off its share")
STALLS = Metric("stalls_per_second", "stalls/s")
WORST_DELAY = Metric("worst_delay_ms", "worst added ms")
ALLOCATIONS = Metric("allocations_per_request", "allocator calls/request")
WAKE_UPS = Metric("wake_ups_per_second", "wake-ups/s")
MEMORY_GROWTH = Metric("memory_growth_kib", "KiB gained")
DESCRIPTOR_GROWTH = Metric("descriptor_growth", "descriptors gained")
MESSAGE_RATE = Metric("messages_per_second", "messages/s", higher_is_better=True)
SEED_RATE = Metric("seeds_per_second", "runs/s", higher_is_better=True)
UNEQUAL_RUNS = Metric("seeds_with_unequal_runs", "seeds whose runs differ")
REPEATED_DIGESTS = Metric("repeated_digests", "seeds that repeat another's digest")
SIMULATION_FILES = Metric("simulation_files", "source files of the simulation")


def figure(value: float) -> str:
    """At least three significant digits, and never an exponent."""
    if value == 0 or abs(value) >= 100:
        return f"{value:,.0f}"
    return f"{value:.{2 - math.floor(math.log10(abs(value)))}f}"

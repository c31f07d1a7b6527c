//! The task protocol: arguments, the workloads' constants and the result line.

use std::time::{Duration, Instant};

pub const BATCH: u64 = 1000;
pub const CROWD: u64 = 100;
pub const DEPTH: u64 = 64;
pub const BLOCK_SIZE: usize = 4096;

pub struct Task {
    pub workload: String,
    pub workers: usize,
    pub count: u64,
    pub file: &'static str,
}

impl Task {
    pub(crate) fn parse(arguments: &[String]) -> Option<Self> {
        Some(Self {
            workload: arguments.first()?.clone(),
            workers: arguments.get(1)?.parse().ok().filter(|&count| count > 0)?,
            count: arguments.get(2)?.parse().ok()?,
            file: arguments.get(3).cloned().unwrap_or_default().leak(),
        })
    }

    pub fn refuse(&self) -> ! {
        crate::refuse(&format!("no workload '{}'", self.workload))
    }
}

/// Where each of one reader's reads falls in the file-read workload.
pub fn read_offsets(reader: u64, count: u64) -> impl Iterator<Item = u64> {
    (reader..count)
        .step_by(DEPTH as usize)
        .map(|index| ((index * 2654435761) >> 8) % 16384 * BLOCK_SIZE as u64)
}

/// The number stored at the start of a whole block.
pub fn block_number(block: &[u8]) -> u64 {
    assert_eq!(block.len(), BLOCK_SIZE, "short read");
    u64::from_ne_bytes(
        *block
            .first_chunk()
            .expect("a block is longer than its number"),
    )
}

/// Computes for about `units` microseconds. Every contestant takes the same steps.
#[inline(never)]
pub fn work(mut seed: u64, units: u64) -> u64 {
    for _ in 0..units * 800 {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1);
        // SAFETY: the assembly is a comment. It keeps the compiler from folding steps together.
        unsafe { std::arch::asm!("/* {0} */", inout(reg) seed, options(nomem, nostack)) };
    }
    seed >> 40
}

pub struct Stopwatch {
    resident: u64,
    cpu: Duration,
    start: Instant,
}

impl Stopwatch {
    pub fn start() -> Self {
        Self {
            resident: memory_in_use("VmRSS:"),
            cpu: crate::clock(libc::CLOCK_PROCESS_CPUTIME_ID),
            start: Instant::now(),
        }
    }

    /// Prints the result line and exits, without waiting for tasks that are still asleep.
    pub fn finish(self, answer: u64) -> ! {
        let ns = self.start.elapsed().as_nanos();
        let cpu_ns = (crate::clock(libc::CLOCK_PROCESS_CPUTIME_ID) - self.cpu).as_nanos();
        let peak_bytes = memory_in_use("VmHWM:");
        let bytes = memory_in_use("VmRSS:").saturating_sub(self.resident);
        println!("answer={answer} ns={ns} cpu_ns={cpu_ns} bytes={bytes} peak_bytes={peak_bytes}");
        std::process::exit(0)
    }
}

fn memory_in_use(field: &str) -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").expect("/proc is mounted");
    let kib = status.lines().find_map(|line| {
        let value = line.strip_prefix(field)?.trim().strip_suffix(" kB")?;
        value.parse::<u64>().ok()
    });
    kib.expect("the status file has the field") * 1024
}

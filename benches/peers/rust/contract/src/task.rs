//! The task protocol: arguments, the workloads' constants and the result line.

use std::time::Instant;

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

pub struct Stopwatch {
    resident: u64,
    start: Instant,
}

impl Stopwatch {
    pub fn start() -> Self {
        Self {
            resident: resident_bytes(),
            start: Instant::now(),
        }
    }

    /// Prints the result line and exits, without waiting for tasks that are still asleep.
    pub fn finish(self, answer: u64) -> ! {
        let ns = self.start.elapsed().as_nanos();
        let bytes = resident_bytes().saturating_sub(self.resident);
        println!("answer={answer} ns={ns} bytes={bytes}");
        std::process::exit(0)
    }
}

fn resident_bytes() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").expect("/proc is mounted");
    let kib = status.lines().find_map(|line| {
        let value = line.strip_prefix("VmRSS:")?.trim().strip_suffix(" kB")?;
        value.parse::<u64>().ok()
    });
    kib.expect("the status file has VmRSS") * 1024
}

//! Rayon, on the fork-join workloads.

use contract::Command;
use contract::task::{BATCH, Stopwatch};
use rayon::prelude::*;

fn fib(n: u64) -> u64 {
    if n < 2 {
        return n;
    }
    let (first, second) = rayon::join(|| fib(n - 1), || fib(n - 2));
    first + second
}

fn skynet(first: u64, leaves: u64) -> u64 {
    if leaves == 1 {
        return first;
    }
    let share = leaves / 10;
    // Without the limit Rayon would fold children into a loop, and make fewer tasks than the rest.
    let children = (0..10u32).into_par_iter().with_max_len(1);
    children
        .map(|child| skynet(first + u64::from(child) * share, share))
        .sum()
}

fn skynet_spawn(first: u64, leaves: u64) -> u64 {
    if leaves == 1 {
        return first;
    }
    let (share, mut sums) = (leaves / 10, [0; 10]);
    rayon::scope(|scope| {
        for (child, sum) in (0..).zip(&mut sums) {
            scope.spawn(move |_| *sum = skynet_spawn(first + child * share, share));
        }
    });
    sums.iter().sum()
}

fn spawn(count: u64) -> u64 {
    let mut results = [0; BATCH as usize];
    let mut sum = 0;
    for first in (0..count).step_by(BATCH as usize) {
        let results = &mut results[..BATCH.min(count - first) as usize];
        rayon::scope(|scope| {
            for (index, result) in (first..).zip(results.iter_mut()) {
                scope.spawn(move |_| *result = index);
            }
        });
        sum += results.iter().sum::<u64>();
    }
    sum
}

fn main() -> Result<(), rayon::ThreadPoolBuildError> {
    let Command::Run(task) = Command::from_arguments() else {
        contract::refuse("Rayon has no I/O");
    };
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(task.workers)
        .build()?;
    pool.install(|| {
        let stopwatch = Stopwatch::start();
        stopwatch.finish(match task.workload.as_str() {
            "fib" => fib(task.count),
            "skynet" => skynet(0, task.count),
            "skynet-spawn" => skynet_spawn(0, task.count),
            "spawn" => spawn(task.count),
            _ => task.refuse(),
        })
    })
}

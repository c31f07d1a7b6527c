//! The task workloads that every async runtime runs, written once.
//!
//! Each peer compiles this against its own `runtime` module. A trait could not do that job:
//! some runtimes need `Send` futures and others cannot make them.

use crate::runtime::{self, sleep, spawn};
use contract::task::{BATCH, CROWD, DEPTH, Task};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::task::Poll;
use std::time::Duration;

pub async fn run(task: &Task) -> u64 {
    let Task { count, file, .. } = *task;
    match task.workload.as_str() {
        "spawn" => in_batches(count, BATCH, |index| spawn(async move { index })).await,
        "yield" => gather(CROWD, |_| spawn(yields(count / CROWD))).await,
        "live" => live(count).await,
        "timeout" => gather(CROWD, |_| spawn(timeouts(count / CROWD))).await,
        "timers" => gather(count, |index| spawn(timer(index))).await,
        "sleep" => sleeps(count).await,
        "file-read" => gather(DEPTH, |reader| spawn(runtime::read(file, reader, count))).await,
        _ => task.refuse(),
    }
}

/// Starts `size` tasks, joins them in order, and repeats. Returns the sum of their results.
pub async fn in_batches<Join>(count: u64, size: u64, start: impl Fn(u64) -> Join) -> u64
where
    Join: Future<Output = u64>,
{
    let mut handles = Vec::with_capacity(size as usize);
    let mut sum = 0;
    for first in (0..count).step_by(size as usize) {
        handles.extend((first..count.min(first + size)).map(&start));
        for handle in handles.drain(..) {
            sum += handle.await;
        }
    }
    sum
}

pub async fn gather<Join: Future<Output = u64>>(count: u64, start: impl Fn(u64) -> Join) -> u64 {
    in_batches(count, count.max(1), start).await
}

/// Goes to the back of the run queue, and does nothing else.
pub async fn requeue() {
    let mut woken = false;
    std::future::poll_fn(|context| {
        if std::mem::replace(&mut woken, true) {
            return Poll::Ready(());
        }
        context.waker().wake_by_ref();
        Poll::Pending
    })
    .await
}

async fn yields(count: u64) -> u64 {
    let mut done = 0;
    while done < count {
        runtime::yield_now().await;
        done += 1;
    }
    done
}

async fn live(count: u64) -> u64 {
    static STARTED: AtomicU64 = AtomicU64::new(0);
    for _ in 0..count {
        runtime::detach(async {
            STARTED.fetch_add(1, Relaxed);
            sleep(Duration::from_secs(3600)).await;
        });
    }
    while STARTED.load(Relaxed) < count {
        sleep(Duration::from_millis(1)).await;
    }
    STARTED.load(Relaxed)
}

async fn timeouts(count: u64) -> u64 {
    let mut in_time = 0;
    for _ in 0..count {
        in_time += u64::from(runtime::within(Duration::from_secs(10), requeue()).await);
    }
    in_time
}

async fn timer(index: u64) -> u64 {
    sleep(Duration::from_millis(1 + index % 50)).await;
    index
}

async fn sleeps(count: u64) -> u64 {
    let mut done = 0;
    while done < count {
        sleep(Duration::from_millis(1)).await;
        done += 1;
    }
    done
}

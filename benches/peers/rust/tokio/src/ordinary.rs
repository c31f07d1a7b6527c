//! The workloads whose tasks compute, which only Tokio runs among the Rust peers.

use crate::runtime::{self, detach, sleep, spawn};
use crate::tasks::gather;
use crate::{cooperating, locking, threaded_tasks};
use contract::task::{Task, work};
use std::sync::atomic::{AtomicU64, Ordering::AcqRel};
use std::time::Duration;
use tokio::runtime::Handle;
use tokio::sync::mpsc::{Receiver, Sender, channel};
use tokio::task::JoinHandle;

pub async fn run(task: &Task) -> u64 {
    type Fair = tokio::sync::Mutex<u64>;
    let count = task.count;
    match task.workload.as_str() {
        "serial" => (0..count).map(|index| work(index, 10)).sum(),
        "pipeline" => pipeline(count, [2, 12, 18, 8], 16).await,
        "pipeline-light" => pipeline(count, [2, 3, 2, 3], 4).await,
        "fanout" => fan_out(count, 0, 8, 20..41).await,
        "fanout-mixed" => fan_out(count, 100, 4, 100..201).await,
        "overlap" => overlap(count).await,
        "offload" => offload(count, 0).await,
        "offload-60us" => offload(count, 60).await,
        "offload-sleep" => threaded_tasks::blocking(count, nap).await,
        "select" => merge(count).await,
        "broadcast" => broadcast(count).await,
        "nqueens" => queens((1 << count) - 1, 0, 0, 0).await,
        "lopsided" => lopsided(0, count).await,
        "ticks" => gather(TICKERS, |first| spawn(tick(first, count))).await,
        "mutex-fair" => threaded_tasks::mutex::<Fair>(count).await,
        "accounts" if crate::mode_is("own-mutex") => locking::accounts::<Fair>(count).await,
        "accounts" => locking::accounts::<runtime::Mutex<u64>>(count).await,
        "cache" => locking::cache(count).await,
        "bursts" => cooperating::bursts(count).await,
        "map-reduce" => cooperating::map_reduce(count).await,
        "fan-in" => cooperating::fan_in(count).await,
        "stencil" => cooperating::stencil(count).await,
        "crawl" => cooperating::crawl(count).await,
        _ => threaded_tasks::run(task).await,
    }
}

/// The channel stays open after its last value, so that a select never sees it closed.
fn produce(first: u64, step: usize, end: u64, capacity: usize) -> Receiver<u64> {
    let (sender, receiver) = channel(capacity);
    detach(async move {
        for value in (first..end).step_by(step) {
            sender.send(value).await.expect("the consumer is waiting");
        }
        std::mem::forget(sender);
    });
    receiver
}

async fn pipeline(count: u64, stages: [u64; 4], capacity: usize) -> u64 {
    let mut last = produce(0, 1, count, capacity);
    for units in stages {
        let (output, next) = channel(capacity);
        let mut input = std::mem::replace(&mut last, next);
        detach(async move {
            while let Some(value) = input.recv().await {
                output.send(work(value, units)).await.expect("a next stage");
            }
        });
    }
    let mut sum = 0;
    for _ in 0..count {
        sum += last.recv().await.expect("a value");
    }
    sum
}

struct Actor {
    jobs: Sender<u64>,
    replies: Receiver<u64>,
}

impl Actor {
    /// A job costs `base` units of work, and up to six times `step` more.
    fn start(home: &Handle, base: u64, step: u64) -> Self {
        let ((jobs, mut inbox), (outbox, replies)) = (channel::<u64>(1), channel(1));
        home.spawn(async move {
            while let Some(job) = inbox.recv().await {
                let reply = job + work(job, base + job % 7 * step);
                outbox.send(reply).await.expect("the caller is waiting");
            }
        });
        Self { jobs, replies }
    }

    async fn send(&self, job: u64) {
        self.jobs.send(job).await.expect("the actor is running");
    }

    async fn reply(&mut self) -> u64 {
        self.replies.recv().await.expect("a reply")
    }

    async fn round_trips(&mut self, count: u64) -> u64 {
        let mut sum = 0;
        for job in 0..count {
            self.send(job).await;
            sum += self.reply().await;
        }
        sum
    }
}

async fn fan_out(count: u64, round_trips: u64, children: u64, units: std::ops::Range<u64>) -> u64 {
    let mut actor = Actor::start(&Handle::current(), 0, 0);
    let mut sum = 0;
    for request in 0..count {
        sum += actor.round_trips(round_trips).await;
        sum += gather(children, |child| {
            let units = units.start + (request + 3 * child) % (units.end - units.start);
            spawn(async move { work(request + child, units) })
        })
        .await;
    }
    sum
}

async fn overlap(count: u64) -> u64 {
    let mut actor = Actor::start(&Handle::current(), 200, 100);
    let mut sum = 0;
    for job in 0..count {
        actor.send(job).await;
        sum += work(job + 1, 200 + job % 7 * 100);
        sum += actor.reply().await;
    }
    sum
}

pub async fn ask_other_shard(other: &Handle, count: u64, units: u64) -> u64 {
    Actor::start(other, units, 0).round_trips(count).await
}

async fn offload(count: u64, units: u64) -> u64 {
    let mut sum = 0;
    for index in 0..count {
        sum += work(index, units);
        sum += runtime::blocking(move || index + work(index, units)).await;
    }
    sum
}

fn nap(index: u64) -> u64 {
    std::thread::sleep(Duration::from_micros(200));
    index
}

async fn merge(count: u64) -> u64 {
    let [mut first, mut second, mut third] = [0, 1, 2].map(|start| produce(start, 3, count, 4));
    let (mut sum, mut received) = (0, 0);
    while received < count {
        let value = tokio::select! {
            value = first.recv() => value,
            value = second.recv() => value,
            value = third.recv() => value,
            () = sleep(Duration::from_millis(100)) => continue,
        };
        sum += value.expect("the channel stays open");
        received += 1;
    }
    sum
}

async fn broadcast(count: u64) -> u64 {
    const SUBSCRIBERS: u64 = 1000;
    static DELIVERIES: AtomicU64 = AtomicU64::new(0);
    let (publisher, _) = tokio::sync::broadcast::channel(16);
    let (done, mut all_done) = channel(1);
    let subscribe = |_| {
        let (mut inbox, done) = (publisher.subscribe(), done.clone());
        tokio::spawn(async move {
            let mut sum = 0;
            for _ in 0..count {
                sum += work(inbox.recv().await.expect("nobody lags"), 1);
                if DELIVERIES.fetch_add(1, AcqRel) % SUBSCRIBERS == SUBSCRIBERS - 1 {
                    done.send(()).await.expect("the publisher is waiting");
                }
            }
            sum
        })
    };
    let mut subscribers: Vec<_> = (0..SUBSCRIBERS).map(subscribe).map(Some).collect();
    for message in 0..count {
        publisher.send(message).expect("there are subscribers");
        all_done.recv().await;
    }
    add_results(&mut subscribers).await
}

/// Joins the handles before the first gap.
pub async fn add_results(handles: &mut [Option<JoinHandle<u64>>]) -> u64 {
    let mut sum = 0;
    for slot in handles {
        let Some(handle) = slot.take() else { break };
        sum += runtime::joined(handle).await;
    }
    sum
}

// A recursive `async fn` cannot prove itself Send, and a box would cost each task an allocation.
#[allow(clippy::manual_async_fn)]
fn queens(row: u64, columns: u64, left: u64, right: u64) -> impl Future<Output = u64> + Send {
    async move {
        if columns == row {
            return 1;
        }
        let mut children: [Option<JoinHandle<u64>>; 14] = Default::default();
        let mut safe = row & !(columns | left | right);
        for child in &mut children[..safe.count_ones() as usize] {
            let square = safe & safe.wrapping_neg();
            safe ^= square;
            let (left, right) = ((left | square) << 1, (right | square) >> 1);
            *child = Some(tokio::spawn(queens(row, columns | square, left, right)));
        }
        add_results(&mut children).await
    }
}

#[allow(clippy::manual_async_fn)]
fn lopsided(first: u64, size: u64) -> impl Future<Output = u64> + Send {
    async move {
        let own = work(first, 1);
        let few = (size - 1) * (1 + own % 16) / 64;
        let parts = [(first + 1, few), (first + 1 + few, size - 1 - few)];
        let children =
            parts.map(|(first, size)| (size > 0).then(|| tokio::spawn(lopsided(first, size))));
        let mut sum = own;
        for child in children.into_iter().flatten() {
            sum += runtime::joined(child).await;
        }
        sum
    }
}

const TICKERS: u64 = 500;

async fn tick(first: u64, end: u64) -> u64 {
    let mut sum = 0;
    for index in (first..end).step_by(TICKERS as usize) {
        sleep(Duration::from_millis(1 + index % 3)).await;
        sum += work(index, 20);
    }
    sum
}

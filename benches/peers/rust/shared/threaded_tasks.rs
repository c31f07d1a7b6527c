//! The further workloads of runtimes whose tasks, channels and locks cross threads.

use crate::runtime::{self, Mutex, channel, spawn};
use crate::tasks::{self, gather, in_batches, requeue};
use contract::task::{DEPTH, Task, work};
use std::ops::DerefMut;
use std::pin::Pin;
use std::sync::Arc;

pub async fn run(task: &Task) -> u64 {
    match task.workload.as_str() {
        "skynet-spawn" => skynet(0, task.count).await,
        "blocking" => blocking(task.count, |index| work(index, 10)).await,
        "blocking-empty" => blocking(task.count, |index| index).await,
        "ping-pong" => ping_pong(task.count).await,
        "mpsc" => mpsc(task.count).await,
        "mutex" => mutex::<Mutex<u64>>(task.count).await,
        _ => tasks::run(task).await,
    }
}

pub async fn blocking(count: u64, job: fn(u64) -> u64) -> u64 {
    in_batches(count, DEPTH, |index| runtime::blocking(move || job(index))).await
}

fn skynet(first: u64, leaves: u64) -> Pin<Box<dyn Future<Output = u64> + Send>> {
    let share = leaves / 10;
    Box::pin(gather(10, move |child| {
        let first = first + child * share;
        // Only branches recurse, so leaves need no box.
        spawn(async move {
            if share > 1 {
                skynet(first, share).await
            } else {
                first
            }
        })
    }))
}

async fn ping_pong(count: u64) -> u64 {
    let (ping, mut pings) = channel(1);
    let (pong, mut pongs) = channel(1);
    runtime::detach(async move {
        while let Some(value) = runtime::receive(&mut pings).await {
            pong.send(value + 1)
                .await
                .expect("the other task is waiting");
        }
    });
    let mut value = 0;
    for _ in 0..count {
        ping.send(value).await.expect("the other task is waiting");
        value = runtime::receive(&mut pongs).await.expect("a reply");
    }
    value
}

async fn mpsc(count: u64) -> u64 {
    const PRODUCERS: u64 = 4;
    let (sender, mut receiver) = channel(1024);
    for producer in 0..PRODUCERS {
        let sender = sender.clone();
        runtime::detach(async move {
            for value in (producer..count).step_by(PRODUCERS as usize) {
                sender.send(value).await.expect("the consumer is waiting");
            }
        });
    }
    let mut sum = 0;
    for _ in 0..count {
        sum += runtime::receive(&mut receiver).await.expect("a value");
    }
    sum
}

/// A mutex around a number, so that a workload can run on a fair one and on a barging one.
pub trait Counter: Default + Send + Sync + 'static {
    fn hold(&self) -> impl Future<Output = impl DerefMut<Target = u64> + Send> + Send;
}

impl Counter for Mutex<u64> {
    fn hold(&self) -> impl Future<Output = impl DerefMut<Target = u64> + Send> + Send {
        self.lock()
    }
}

pub async fn mutex<Lock: Counter>(count: u64) -> u64 {
    const CONTENDERS: u64 = 8;
    let counter = Arc::new(Lock::default());
    gather(CONTENDERS, |_| {
        let counter = counter.clone();
        spawn(async move {
            for turn in 0..count / CONTENDERS {
                let mut guard = counter.hold().await;
                *guard += 1;
                if turn % 64 == 0 {
                    requeue().await;
                }
            }
            0
        })
    })
    .await;
    *counter.hold().await
}

//! The workloads in which a team of tasks shares out one job.

use crate::ordinary::add_results;
use crate::runtime::{detach, spawn};
use crate::tasks::gather;
use contract::task::work;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use tokio::sync::{Semaphore, mpsc::channel, oneshot};

const QUEUE: usize = 64;

pub async fn bursts(count: u64) -> u64 {
    // Tokio has no queue with several receivers, and its manual points to this one.
    let (jobs, queue) = async_channel::bounded(QUEUE);
    let (outbox, mut results) = channel(QUEUE);
    for _ in 0..8 {
        let (queue, outbox) = (queue.clone(), outbox.clone());
        detach(async move {
            while let Ok(job) = queue.recv().await {
                outbox
                    .send(work(job, 8))
                    .await
                    .expect("the root is waiting");
            }
        });
    }
    let mut sum = 0;
    for burst in 0..count {
        sum += work(burst, 100);
        let size = 1 + burst * 37 % QUEUE as u64;
        for job in burst..burst + size {
            jobs.send(job).await.expect("the consumers are running");
        }
        for _ in 0..size {
            sum += results.recv().await.expect("a result");
        }
    }
    sum
}

pub async fn map_reduce(count: u64) -> u64 {
    const MAPPERS: u64 = 16;
    let start_reducer = |_| {
        let (sender, mut keys) = channel(QUEUE);
        let reducer = tokio::spawn(async move {
            let mut sum = 0;
            while let Some(key) = keys.recv().await {
                sum += work(key, 1);
            }
            sum
        });
        (sender, Some(reducer))
    };
    let (senders, mut reducers): (Vec<_>, Vec<_>) = (0..4).map(start_reducer).unzip();
    gather(MAPPERS, move |first| {
        let senders = senders.clone();
        spawn(async move {
            for record in (first..count).step_by(MAPPERS as usize) {
                let key = work(record, 1 + record % 4);
                let sender = &senders[key as usize % senders.len()];
                sender.send(key).await.expect("the reducer is running");
            }
            0
        })
    })
    .await;
    add_results(&mut reducers).await
}

pub async fn fan_in(count: u64) -> u64 {
    const CLIENTS: u64 = 64;
    let (requests, mut inbox) = channel::<(u64, oneshot::Sender<u64>)>(QUEUE);
    detach(async move {
        while let Some((value, reply)) = inbox.recv().await {
            reply.send(work(value, 2)).expect("the client is waiting");
        }
    });
    gather(CLIENTS, |first| {
        let requests = requests.clone();
        spawn(async move {
            let mut sum = 0;
            for index in (first..count).step_by(CLIENTS as usize) {
                let (reply, answer) = oneshot::channel();
                let request = (work(index, 4), reply);
                requests.send(request).await.expect("the actor is running");
                sum += answer.await.expect("a reply");
            }
            sum
        })
    })
    .await
}

pub async fn stencil(steps: u64) -> u64 {
    const CELLS: usize = 8;
    let links = || -> (Vec<_>, Vec<_>) { (0..CELLS).map(|_| channel::<u64>(2)).unzip() };
    let ((forward, befores), (backward, afters)) = (links(), links());
    let mut cells = Vec::new();
    for (cell, (mut before, mut after)) in befores.into_iter().zip(afters).enumerate() {
        let next = forward[(cell + 1) % CELLS].clone();
        let previous = backward[(cell + CELLS - 1) % CELLS].clone();
        cells.push(Some(tokio::spawn(async move {
            let mut value = cell as u64;
            for step in 0..steps {
                value = work(value, 10 + (cell as u64 + step) % CELLS as u64 * 2);
                next.send(value).await.expect("the neighbour is running");
                previous
                    .send(value)
                    .await
                    .expect("the neighbour is running");
                value += before.recv().await.expect("a value");
                value += after.recv().await.expect("a value");
            }
            value
        })));
    }
    add_results(&mut cells).await
}

pub async fn crawl(count: u64) -> u64 {
    const IN_FLIGHT: u32 = 16;
    static PERMITS: Semaphore = Semaphore::const_new(IN_FLIGHT as usize);
    static CRAWLED: AtomicU64 = AtomicU64::new(0);
    for page in 0..count {
        let permit = PERMITS.acquire().await;
        detach(async move {
            CRAWLED.fetch_add(work(page, if page % 50 == 0 { 500 } else { 10 }), SeqCst);
            drop(permit);
        });
    }
    let _all = PERMITS.acquire_many(IN_FLIGHT).await;
    CRAWLED.load(SeqCst)
}

//! Tokio under the names that the shared workloads use.

use contract::task::{BLOCK_SIZE, block_number, read_offsets};
use std::io::SeekFrom;
use std::os::unix::fs::FileExt;
use std::time::Duration;
use tokio::io::{AsyncReadExt, AsyncSeekExt};
use tokio::task::{JoinHandle, spawn_blocking};

// Tokio's own yield_now defers the task until the worker has polled for I/O. The other peers' yields
// only wake the task again, so this one does too.
pub use crate::tasks::requeue as yield_now;
// This mutex barges, as weft's and Go's do. Tokio's own is fair, and has workloads of its own.
pub use futures_util::lock::Mutex;
pub use tokio::sync::mpsc::channel;
pub use tokio::time::sleep;

pub async fn joined<T>(handle: JoinHandle<T>) -> T {
    handle.await.expect("the task finishes")
}

pub fn spawn(task: impl Future<Output = u64> + Send + 'static) -> impl Future<Output = u64> {
    joined(tokio::spawn(task))
}

pub fn detach(task: impl Future<Output = ()> + Send + 'static) {
    tokio::spawn(task);
}

pub fn blocking(job: impl FnOnce() -> u64 + Send + 'static) -> impl Future<Output = u64> {
    joined(spawn_blocking(job))
}

pub async fn within(limit: Duration, work: impl Future) -> bool {
    tokio::time::timeout(limit, work).await.is_ok()
}

pub async fn receive(receiver: &mut tokio::sync::mpsc::Receiver<u64>) -> Option<u64> {
    receiver.recv().await
}

pub async fn read(path: &str, reader: u64, count: u64) -> u64 {
    let mut file = tokio::fs::File::open(path).await.expect("open");
    if crate::mode_is("pread") {
        return pread(file.into_std().await, reader, count).await;
    }
    let mut block = vec![0; BLOCK_SIZE];
    let mut sum = 0;
    for offset in read_offsets(reader, count) {
        file.seek(SeekFrom::Start(offset)).await.expect("seek");
        file.read_exact(&mut block).await.expect("read");
        sum += block_number(&block);
    }
    sum
}

/// One trip to the blocking pool for each read, where tokio::fs takes two.
async fn pread(mut file: std::fs::File, reader: u64, count: u64) -> u64 {
    let mut block = vec![0; BLOCK_SIZE];
    let mut sum = 0;
    for offset in read_offsets(reader, count) {
        (file, block) = joined(spawn_blocking(move || {
            file.read_exact_at(&mut block, offset).expect("read");
            (file, block)
        }))
        .await;
        sum += block_number(&block);
    }
    sum
}

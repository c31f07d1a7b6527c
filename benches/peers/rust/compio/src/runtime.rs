//! compio under the names that the shared workloads use.

use compio::BufResult;
use compio::io::AsyncReadAt;
use contract::task::{BLOCK_SIZE, block_number, read_offsets};
use std::time::Duration;

pub use crate::tasks::requeue as yield_now;
pub use compio::time::sleep;

pub fn spawn(task: impl Future<Output = u64> + 'static) -> impl Future<Output = u64> {
    let handle = compio::runtime::spawn(task);
    async { handle.await.expect("the task finishes") }
}

pub fn detach(task: impl Future<Output = ()> + 'static) {
    compio::runtime::spawn(task).detach();
}

pub async fn within(limit: Duration, work: impl Future) -> bool {
    compio::time::timeout(limit, work).await.is_ok()
}

pub async fn read(path: &str, reader: u64, count: u64) -> u64 {
    let file = compio::fs::File::open(path).await.expect("open");
    let mut block = Vec::with_capacity(BLOCK_SIZE);
    let mut sum = 0;
    for offset in read_offsets(reader, count) {
        let result;
        BufResult(result, block) = file.read_at(block, offset).await;
        sum += block_number(&block[..result.expect("read")]);
    }
    sum
}

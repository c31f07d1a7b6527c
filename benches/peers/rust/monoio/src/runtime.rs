//! monoio under the names that the shared workloads use.

use contract::task::{BLOCK_SIZE, block_number, read_offsets};
use std::time::Duration;

pub use crate::tasks::requeue as yield_now;
pub use monoio::spawn;
pub use monoio::time::sleep;

pub fn detach(task: impl Future<Output = ()> + 'static) {
    spawn(task);
}

pub async fn within(limit: Duration, work: impl Future) -> bool {
    monoio::time::timeout(limit, work).await.is_ok()
}

pub async fn read(path: &str, reader: u64, count: u64) -> u64 {
    let file = monoio::fs::File::open(path).await.expect("open");
    let mut block = Vec::with_capacity(BLOCK_SIZE);
    let mut sum = 0;
    for offset in read_offsets(reader, count) {
        let result;
        (result, block) = file.read_at(block, offset).await;
        sum += block_number(&block[..result.expect("read")]);
    }
    sum
}

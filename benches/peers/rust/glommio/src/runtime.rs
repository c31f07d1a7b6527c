//! glommio under the names that the shared workloads use.

use contract::task::{BLOCK_SIZE, block_number, read_offsets};
use std::time::Duration;

pub use futures_lite::future::yield_now;
pub use glommio::spawn_local as spawn;
pub use glommio::timer::sleep;

pub fn detach(task: impl Future<Output = ()> + 'static) {
    spawn(task).detach();
}

pub async fn within(limit: Duration, work: impl Future) -> bool {
    let work = async {
        work.await;
        Ok(())
    };
    glommio::timer::timeout(limit, work).await.is_ok()
}

pub async fn read(path: &str, reader: u64, count: u64) -> u64 {
    let file = glommio::io::BufferedFile::open(path).await.expect("open");
    let mut sum = 0;
    for offset in read_offsets(reader, count) {
        sum += block_number(&file.read_at(offset, BLOCK_SIZE).await.expect("read"));
    }
    file.close().await.expect("close");
    sum
}

//! smol under the names that the shared workloads use.

use contract::task::{BLOCK_SIZE, block_number, read_offsets};
use smol::{Executor, Task, Timer};
use std::os::unix::fs::FileExt;
use std::time::Duration;

pub use smol::channel::bounded as channel;
pub use smol::future::yield_now;
pub use smol::lock::Mutex;
pub use smol::unblock as blocking;

pub static EXECUTOR: Executor = Executor::new();

pub fn spawn(task: impl Future<Output = u64> + Send + 'static) -> Task<u64> {
    EXECUTOR.spawn(task)
}

pub fn detach(task: impl Future<Output = ()> + Send + 'static) {
    EXECUTOR.spawn(task).detach();
}

pub fn sleep(length: Duration) -> Timer {
    Timer::after(length)
}

pub async fn within(limit: Duration, work: impl Future) -> bool {
    let finished = async {
        work.await;
        true
    };
    let expired = async {
        sleep(limit).await;
        false
    };
    smol::future::or(finished, expired).await
}

pub async fn receive(receiver: &mut smol::channel::Receiver<u64>) -> Option<u64> {
    receiver.recv().await.ok()
}

/// smol::fs reads ahead as a stream, so random reads go to the blocking pool directly.
pub async fn read(path: &str, reader: u64, count: u64) -> u64 {
    let mut file = std::fs::File::open(path).expect("open");
    let mut block = vec![0; BLOCK_SIZE];
    let mut sum = 0;
    for offset in read_offsets(reader, count) {
        (file, block) = blocking(move || {
            file.read_exact_at(&mut block, offset).expect("read");
            (file, block)
        })
        .await;
        sum += block_number(&block);
    }
    sum
}

//! monoio: a runtime per thread. Task workloads run on one.

mod runtime;
mod server;
#[path = "../../shared/tasks.rs"]
mod tasks;

use contract::Command;
use contract::task::Stopwatch;
use monoio::{IoUringDriver, RuntimeBuilder};
use std::io;

fn block_on(work: impl Future<Output = io::Result<()>>) -> io::Result<()> {
    // The default ring interrupts its thread for each completion, which costs a good deal.
    let mut ring = io_uring::IoUring::builder();
    ring.setup_coop_taskrun()
        .setup_single_issuer()
        .setup_cqsize(16384);
    let builder = RuntimeBuilder::<IoUringDriver>::new().uring_builder(ring);
    builder.enable_timer().build()?.block_on(work)
}

fn main() -> io::Result<()> {
    match Command::from_arguments() {
        Command::Serve(server) => server.per_core("io_uring", |listener| {
            block_on(server::accept(listener, server.service))
        }),
        Command::Run(task) => block_on(async {
            let stopwatch = Stopwatch::start();
            stopwatch.finish(tasks::run(&task).await)
        }),
    }
}

//! smol: one executor, run by every worker thread.

#[path = "../../shared/borrowing_io.rs"]
mod borrowing_io;
mod runtime;
#[path = "../../shared/tasks.rs"]
mod tasks;
#[path = "../../shared/threaded_tasks.rs"]
mod threaded_tasks;

use contract::Command;
use contract::server::Service;
use contract::task::{BATCH, Stopwatch};
use runtime::EXECUTOR;
use std::io;
use std::net::TcpListener;

fn start_workers(count: usize) {
    for _ in 0..count {
        std::thread::spawn(|| smol::block_on(EXECUTOR.run(std::future::pending::<()>())));
    }
}

async fn accept(listener: TcpListener, service: Service) -> io::Result<()> {
    let listener = smol::Async::new(listener)?;
    loop {
        let (stream, _) = listener.accept().await?;
        EXECUTOR
            .spawn(borrowing_io::converse(stream, service))
            .detach();
    }
}

fn main() -> io::Result<()> {
    // The main thread waits with the plain block_on, so that it never drives I/O as an extra worker.
    use futures_lite::future::block_on;
    match Command::from_arguments() {
        Command::Serve(server) if server.service == Service::H2 => contract::refuse("no HTTP/2"),
        Command::Serve(server) => {
            start_workers(server.workers);
            let listener = server.listen(1, "epoll")?.remove(0);
            block_on(EXECUTOR.spawn(accept(listener, server.service)))
        }
        Command::Run(task) => {
            start_workers(task.workers);
            let stopwatch = Stopwatch::start();
            stopwatch.finish(if task.workload == "spawn-outside" {
                let start = |index| runtime::spawn(async move { index });
                block_on(tasks::in_batches(task.count, BATCH, start))
            } else {
                block_on(runtime::spawn(
                    async move { threaded_tasks::run(&task).await },
                ))
            })
        }
    }
}

//! glommio: an executor per thread. Task workloads run on one.

#[path = "../../shared/borrowing_io.rs"]
mod borrowing_io;
mod runtime;
#[path = "../../shared/tasks.rs"]
mod tasks;

use contract::Command;
use contract::server::Service;
use contract::task::Stopwatch;
use glommio::LocalExecutorBuilder;
use glommio::net::TcpListener;
use std::io;
use std::os::fd::{FromRawFd, IntoRawFd};

async fn accept(listener: std::net::TcpListener, service: Service) -> io::Result<()> {
    // SAFETY: the descriptor is a listening socket, and its ownership moves here.
    let listener = unsafe { TcpListener::from_raw_fd(listener.into_raw_fd()) };
    loop {
        let stream = listener.accept().await?;
        glommio::spawn_local(borrowing_io::converse(stream, service)).detach();
    }
}

fn main() -> io::Result<()> {
    match Command::from_arguments() {
        Command::Serve(server) if server.service == Service::H2 => contract::refuse("no HTTP/2"),
        Command::Serve(server) => server.per_core("io_uring", |listener| {
            let executor = LocalExecutorBuilder::default().ring_depth(1024).make()?;
            executor.run(accept(listener, server.service))
        }),
        Command::Run(task) => LocalExecutorBuilder::default().make()?.run(async {
            let stopwatch = Stopwatch::start();
            stopwatch.finish(tasks::run(&task).await)
        }),
    }
}

//! compio: a runtime per thread. Task workloads run on one.

mod runtime;
#[path = "../../shared/tasks.rs"]
mod tasks;

use compio::BufResult;
use compio::driver::ProactorBuilder;
use compio::io::{AsyncRead, AsyncWriteExt};
use compio::net::{TcpListener, TcpStream};
use compio::runtime::Runtime;
use contract::Command;
use contract::http::Session;
use contract::server::{BUFFER_SIZE, Service};
use contract::task::Stopwatch;
use std::io;

fn block_on(work: impl Future<Output = io::Result<()>>) -> io::Result<()> {
    let mut ring = ProactorBuilder::new();
    ring.cqsize(16384)
        .single_issuer(true)
        .coop_taskrun(true)
        .taskrun_flag(true);
    Runtime::builder()
        .with_proactor(ring)
        .build()?
        .block_on(work)
}

async fn accept(listener: std::net::TcpListener, service: Service) -> io::Result<()> {
    let listener = TcpListener::from_std(listener)?;
    loop {
        let (stream, _) = listener.accept().await?;
        compio::runtime::spawn(converse(stream, service)).detach();
    }
}

async fn converse(mut stream: TcpStream, service: Service) -> io::Result<()> {
    let mut input = Vec::with_capacity(BUFFER_SIZE);
    let (mut session, mut output) = (Session::default(), Vec::new());
    loop {
        let (received, sent);
        input.clear();
        BufResult(received, input) = stream.read(input).await;
        if received? == 0 {
            return Ok(());
        }
        if service == Service::Echo {
            BufResult(sent, input) = stream.write_all(input).await;
        } else {
            session.feed(&input, &mut output, runtime::sleep).await?;
            BufResult(sent, output) = stream.write_all(output).await;
        }
        sent?;
    }
}

fn main() -> io::Result<()> {
    match Command::from_arguments() {
        Command::Serve(server) if server.service == Service::H2 => contract::refuse("no HTTP/2"),
        Command::Serve(server) => server.per_core("io_uring", |listener| {
            block_on(accept(listener, server.service))
        }),
        // The future given to block_on is polled only between trips to the kernel.
        Command::Run(task) => block_on(async {
            let stopwatch = Stopwatch::start();
            stopwatch.finish(runtime::spawn(async move { tasks::run(&task).await }).await)
        }),
    }
}

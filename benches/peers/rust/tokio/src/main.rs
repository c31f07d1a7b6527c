//! Tokio. PEER_MODE=per-thread runs a current-thread runtime on each worker, in place of the
//! work-stealing one. PEER_MODE=pread reads files with spawn_blocking, in place of tokio::fs.
//! PEER_MODE=own-timer makes HTTP/2 wait on Tokio's timer, and PEER_MODE=own-mutex gives the
//! accounts workload Tokio's mutex.

mod cooperating;
mod locking;
mod ordinary;
mod runtime;
mod server;
#[path = "../../shared/tasks.rs"]
mod tasks;
#[path = "../../shared/threaded_tasks.rs"]
mod threaded_tasks;

use contract::Command;
use contract::task::{BATCH, Stopwatch, Task};
use std::io;
use tokio::runtime::{Builder, Runtime};

fn mode_is(mode: &str) -> bool {
    std::env::var("PEER_MODE").is_ok_and(|value| value == mode)
}

fn single_threaded() -> io::Result<Runtime> {
    Builder::new_current_thread().enable_all().build()
}

fn work_stealing(workers: usize) -> io::Result<Runtime> {
    Builder::new_multi_thread()
        .worker_threads(workers)
        .enable_all()
        .build()
}

/// Spawns from this thread onto `target`, and joins while `home` drives this thread.
fn spawn_across(home: &Runtime, target: &tokio::runtime::Handle, count: u64) -> ! {
    let stopwatch = Stopwatch::start();
    let start = |index| runtime::joined(target.spawn(async move { index }));
    stopwatch.finish(home.block_on(tasks::in_batches(count, BATCH, start)))
}

/// Starts a runtime on a thread of its own, since only that can name where a task runs.
fn other_shard() -> io::Result<tokio::runtime::Handle> {
    let other = single_threaded()?;
    let handle = other.handle().clone();
    std::thread::spawn(move || other.block_on(std::future::pending::<()>()));
    Ok(handle)
}

fn shards(count: u64, units: u64) -> io::Result<()> {
    let (home, other) = (single_threaded()?, other_shard()?);
    let root = home.spawn(async move {
        let stopwatch = Stopwatch::start();
        stopwatch.finish(ordinary::ask_other_shard(&other, count, units).await)
    });
    Ok(home.block_on(root)?)
}

fn run(task: Task) -> io::Result<()> {
    match task.workload.as_str() {
        "spawn-to" => spawn_across(&single_threaded()?, &other_shard()?, task.count),
        "shards" => return shards(task.count, 0),
        "shards-40us" => return shards(task.count, 40),
        _ => {}
    }
    let home = match mode_is("per-thread") {
        true => single_threaded()?,
        false => work_stealing(task.workers)?,
    };
    if task.workload == "spawn-outside" {
        spawn_across(&home, home.handle(), task.count);
    }
    // The future given to block_on is not on a worker, and would spawn through the slow queue.
    let root = home.spawn(async move {
        let stopwatch = Stopwatch::start();
        stopwatch.finish(ordinary::run(&task).await)
    });
    Ok(home.block_on(root)?)
}

fn main() -> io::Result<()> {
    match Command::from_arguments() {
        Command::Run(task) => run(task),
        Command::Serve(server) if mode_is("per-thread") => server.per_core("epoll", |listener| {
            single_threaded()?.block_on(server::accept(listener, server.service))
        }),
        Command::Serve(server) => {
            let home = work_stealing(server.workers)?;
            let listener = server.listen(1, "epoll")?.remove(0);
            home.block_on(home.spawn(server::accept(listener, server.service)))?
        }
    }
}

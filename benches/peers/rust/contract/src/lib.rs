//! What every Rust peer shares and no runtime affects: the command line, routes and allocator.

pub mod alarm;
mod allocator;
pub mod http;
pub mod orders;
pub mod server;
pub mod task;

/// What the command line asks for.
pub enum Command {
    Serve(server::Server),
    Run(task::Task),
}

impl Command {
    pub fn from_arguments() -> Self {
        let arguments: Vec<String> = std::env::args().skip(1).collect();
        let command = match server::Server::parse(&arguments) {
            Some(server) => Some(Self::Serve(server)),
            None => task::Task::parse(&arguments).map(Self::Run),
        };
        command.unwrap_or_else(|| {
            refuse("expected WORKLOAD WORKERS COUNT [FILE], or echo|http|h2 [FLAG...]")
        })
    }
}

/// Exits as the protocol asks of a contestant that cannot do what it was told.
pub fn refuse(reason: &str) -> ! {
    eprintln!("{reason}");
    std::process::exit(2)
}

fn clock(id: libc::clockid_t) -> std::time::Duration {
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: `time` is valid for writing.
    assert_eq!(unsafe { libc::clock_gettime(id, &mut time) }, 0);
    std::time::Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// Computes without yielding.
pub fn spin(length: std::time::Duration) {
    const LONGEST_STEP: std::time::Duration = std::time::Duration::from_micros(1);
    let (mut left, mut last) = (length, std::time::Instant::now());
    while !left.is_zero() {
        let now = std::time::Instant::now();
        left = left.saturating_sub((now - last).min(LONGEST_STEP));
        last = now;
    }
}

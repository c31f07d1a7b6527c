//! The server protocol: flags, listeners and the start line.

use socket2::{Domain, Socket, Type};
use std::cell::Cell;
use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};

/// Larger than any message, because an epoll loop reads again whenever a read fills its buffer.
pub const BUFFER_SIZE: usize = 32768;

#[derive(Clone, Copy, PartialEq)]
pub enum Service {
    Echo,
    Http,
    H2,
}

pub struct Server {
    pub service: Service,
    pub workers: usize,
    /// The PEM files of `--certificate` and `--key`, for a peer that has TLS.
    pub identity: Option<(String, String)>,
    address: SocketAddr,
}

thread_local!(static WORKER: Cell<usize> = const { Cell::new(0) });

/// This thread's number in a thread-per-core server, and zero in any other.
pub fn worker() -> usize {
    WORKER.get()
}

impl Server {
    pub(crate) fn parse(arguments: &[String]) -> Option<Self> {
        let (service, flags) = arguments.split_first()?;
        let service = match service.as_str() {
            "echo" => Service::Echo,
            "http" => Service::Http,
            "h2" => Service::H2,
            _ => return None,
        };
        let mut address = SocketAddr::from((Ipv4Addr::LOCALHOST, 0));
        let mut workers = 1;
        let (mut certificate, mut key) = (None, None);
        for flag in flags.chunks(2) {
            let value = flag.get(1)?;
            match flag[0].as_str() {
                "--host" => address.set_ip(value.parse().ok()?),
                "--port" => address.set_port(value.parse().ok()?),
                "--workers" => workers = value.parse().ok().filter(|&count| count > 0)?,
                "--certificate" => certificate = Some(value.clone()),
                "--key" => key = Some(value.clone()),
                _ => return None,
            }
        }
        Some(Self {
            service,
            workers,
            identity: certificate.zip(key),
            address,
        })
    }

    /// Binds `count` listeners to one port, whose sockets inherit TCP_NODELAY, and says so.
    pub fn listen(&self, count: usize, driver: &str) -> io::Result<Vec<TcpListener>> {
        let mut address = self.address;
        let mut listeners = Vec::new();
        for _ in 0..count {
            let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
            socket.set_reuse_port(true)?;
            socket.set_tcp_nodelay(true)?;
            socket.bind(&address.into())?;
            socket.listen(libc::SOMAXCONN)?;
            let listener = TcpListener::from(socket);
            address = listener.local_addr()?;
            listeners.push(listener);
        }
        println!(
            "listening on {address} ({driver}, {} workers)",
            self.workers
        );
        Ok(listeners)
    }

    /// Runs `serve` on a thread per worker, each with its own listener.
    pub fn per_core(
        &self,
        driver: &str,
        serve: impl Fn(TcpListener) -> io::Result<()> + Sync,
    ) -> io::Result<()> {
        let listeners = self.listen(self.workers, driver)?;
        std::thread::scope(|scope| {
            for (index, listener) in listeners.into_iter().enumerate() {
                let serve = &serve;
                scope.spawn(move || {
                    WORKER.set(index);
                    serve(listener).expect("a worker failed");
                });
            }
        });
        Ok(())
    }
}

//! turmoil, on the simulated exchange that benches/README.md defines.

use contract::task::Stopwatch;
use std::cell::Cell;
use std::net::{Ipv4Addr, SocketAddr};
use std::rc::Rc;
use std::time::Duration;
use tokio::io::{self, AsyncReadExt, AsyncWriteExt};
use tokio::task::spawn_local;
use turmoil::net::{TcpListener, TcpStream, UdpSocket};

const SERVERS: u64 = 4;
const CLIENTS: u64 = 4;
const PORT: u16 = 7000;
const MESSAGE_SIZE: usize = 64;
/// A longer tick would stretch the delay, and a shorter one would find nothing to deliver.
const LEAST_DELAY: Duration = Duration::from_millis(1);

type Message = [u8; MESSAGE_SIZE];

#[derive(Clone, Copy)]
struct Plan {
    is_tcp: bool,
    callers: u64,
    most_delay: Duration,
    requests: u64,
}

impl Plan {
    fn parse(arguments: &[String]) -> Option<Self> {
        let [protocol, callers, most_delay, requests] = arguments else {
            return None;
        };
        Some(Self {
            is_tcp: match protocol.as_str() {
                "tcp" => true,
                "udp" => false,
                _ => return None,
            },
            callers: callers.parse().ok()?,
            most_delay: Duration::from_millis(most_delay.parse().ok()?),
            requests: requests.parse().ok()?,
        })
    }

    fn requests_of(self, caller: u64) -> impl Iterator<Item = u64> {
        (caller..self.requests).step_by(self.callers as usize)
    }
}

fn filled_with(number: u64) -> Message {
    let mut message = [0; MESSAGE_SIZE];
    message.as_chunks_mut().0.fill(number.to_ne_bytes());
    message
}

fn number_in(message: &Message) -> u64 {
    u64::from_ne_bytes(message.as_chunks().0[0])
}

fn verified(reply: &Message, request: u64) -> u64 {
    assert!(*reply == filled_with(request + 1), "wrong reply");
    number_in(reply)
}

async fn serve_connection(mut stream: TcpStream) -> io::Result<()> {
    let mut request = [0; MESSAGE_SIZE];
    loop {
        stream.read_exact(&mut request).await?;
        let reply = filled_with(number_in(&request) + 1);
        stream.write_all(&reply).await?;
    }
}

async fn serve_tcp() -> turmoil::Result {
    let listener = TcpListener::bind((Ipv4Addr::UNSPECIFIED, PORT)).await?;
    loop {
        spawn_local(serve_connection(listener.accept().await?.0));
    }
}

async fn serve_udp() -> turmoil::Result {
    let socket = UdpSocket::bind((Ipv4Addr::UNSPECIFIED, PORT)).await?;
    let mut request = [0; MESSAGE_SIZE];
    loop {
        let (size, from) = socket.recv_from(&mut request).await?;
        assert_eq!(size, MESSAGE_SIZE);
        let reply = filled_with(number_in(&request) + 1);
        socket.send_to(&reply, from).await?;
    }
}

async fn call_tcp(plan: Plan, caller: u64, server: SocketAddr) -> io::Result<u64> {
    let mut stream = TcpStream::connect(server).await?;
    let (mut reply, mut sum) = ([0; MESSAGE_SIZE], 0);
    for request in plan.requests_of(caller) {
        stream.write_all(&filled_with(request)).await?;
        stream.read_exact(&mut reply).await?;
        sum += verified(&reply, request);
    }
    Ok(sum)
}

async fn call_udp(plan: Plan, caller: u64, server: SocketAddr) -> io::Result<u64> {
    let socket = UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0)).await?;
    let (mut reply, mut sum) = ([0; MESSAGE_SIZE], 0);
    for request in plan.requests_of(caller) {
        socket.send_to(&filled_with(request), server).await?;
        assert_eq!(socket.recv_from(&mut reply).await?.0, MESSAGE_SIZE);
        sum += verified(&reply, request);
    }
    Ok(sum)
}

async fn run_client(plan: Plan, client: u64, answer: Rc<Cell<u64>>) -> turmoil::Result {
    let callers = (client..plan.callers).step_by(CLIENTS as usize);
    let tasks: Vec<_> = callers
        .map(|caller| {
            let name = format!("server{}", caller / CLIENTS % SERVERS);
            let server = SocketAddr::new(turmoil::lookup(name), PORT);
            if plan.is_tcp {
                spawn_local(call_tcp(plan, caller, server))
            } else {
                spawn_local(call_udp(plan, caller, server))
            }
        })
        .collect();
    for task in tasks {
        let sum = task.await??;
        answer.set(answer.get() + sum);
    }
    Ok(())
}

fn main() -> turmoil::Result {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let Some(plan) = Plan::parse(&arguments) else {
        contract::refuse("expected tcp|udp CALLERS MOST_DELAY_MS REQUESTS");
    };
    let answer = Rc::new(Cell::new(0));
    let stopwatch = Stopwatch::start();
    let mut simulation = turmoil::Builder::new()
        .rng_seed(1)
        .simulation_duration(Duration::from_secs(24 * 3600))
        .tick_duration(LEAST_DELAY)
        .min_message_latency(LEAST_DELAY)
        .max_message_latency(plan.most_delay)
        .tcp_capacity(plan.callers as usize)
        .udp_capacity(plan.callers as usize)
        .build();

    for server in 0..SERVERS {
        let name = format!("server{server}");
        if plan.is_tcp {
            simulation.host(name, serve_tcp);
        } else {
            simulation.host(name, serve_udp);
        }
    }
    for client in 0..CLIENTS {
        let program = run_client(plan, client, answer.clone());
        simulation.client(format!("client{client}"), program);
    }
    simulation.run()?;
    stopwatch.finish(answer.get())
}

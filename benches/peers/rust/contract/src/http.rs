//! HTTP/1.1 without I/O: bytes in, replies out.

use std::io::{self, Write};
use std::mem::MaybeUninit;
use std::time::Duration;

const MAX_BODY: u64 = 1 << 20;
const HELLO: &[u8] =
    b"HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\nContent-Length: 14\r\n\r\nHello, world!\n";
const NOT_FOUND: &[u8] = b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n";

enum Route {
    Hello,
    Sleep(Duration),
    Cpu(Duration),
    Bytes(usize),
    Worker,
    Unknown,
}

impl Route {
    fn of(path: &str) -> Self {
        let (name, number) = match path.split_once('=') {
            Some((name, number)) => (name, number.parse().ok()),
            None => (path, None),
        };
        match (name, number) {
            ("/", None) => Self::Hello,
            ("/worker", None) => Self::Worker,
            ("/sleep?ms", Some(ms)) => Self::Sleep(Duration::from_millis(ms)),
            ("/cpu?us", Some(us)) => Self::Cpu(Duration::from_micros(us)),
            ("/bytes?n", Some(length @ ..=MAX_BODY)) => Self::Bytes(length as usize),
            _ => Self::Unknown,
        }
    }
}

/// The first request's length and route, once all of it has come.
fn parse(input: &[u8]) -> io::Result<Option<(usize, Route)>> {
    if input.is_empty() {
        return Ok(None);
    }
    let mut headers = [const { MaybeUninit::uninit() }; 32];
    let mut request = httparse::Request::new(&mut []);
    match request.parse_with_uninit_headers(input, &mut headers) {
        Ok(httparse::Status::Complete(length)) => {
            Ok(request.path.map(|path| (length, Route::of(path))))
        }
        Ok(httparse::Status::Partial) => Ok(None),
        Err(error) => Err(io::Error::other(error)),
    }
}

fn write_head(output: &mut Vec<u8>, length: usize) -> io::Result<()> {
    output.extend_from_slice(b"HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\n");
    write!(output, "Content-Length: {length}\r\n\r\n")
}

/// One connection's unparsed input.
#[derive(Default)]
pub struct Session {
    pending: Vec<u8>,
}

impl Session {
    /// Replaces `output` with the replies to each request that `input` completes.
    pub async fn feed<Sleep: Future>(
        &mut self,
        input: &[u8],
        output: &mut Vec<u8>,
        sleep: impl Fn(Duration) -> Sleep,
    ) -> io::Result<()> {
        output.clear();
        self.pending.extend_from_slice(input);
        while let Some((length, route)) = parse(&self.pending)? {
            self.pending.drain(..length);
            match route {
                Route::Hello => output.extend_from_slice(HELLO),
                Route::Sleep(length) => {
                    sleep(length).await;
                    output.extend_from_slice(HELLO);
                }
                Route::Cpu(length) => {
                    crate::spin(length);
                    output.extend_from_slice(HELLO);
                }
                Route::Bytes(length) => {
                    write_head(output, length)?;
                    output.resize(output.len() + length, b'x');
                }
                Route::Worker => {
                    let body = format!("{}\n", crate::server::worker());
                    write_head(output, body.len())?;
                    output.extend_from_slice(body.as_bytes());
                }
                Route::Unknown => output.extend_from_slice(NOT_FOUND),
            }
        }
        Ok(())
    }
}

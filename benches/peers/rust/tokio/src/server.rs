//! A task per connection, and for HTTP/2 a task per stream.

use bytes::Bytes;
use contract::alarm::Alarm;
use contract::http::Session;
use contract::orders::handle;
use contract::server::{BUFFER_SIZE, Service};
use h2::server::SendResponse;
use std::io;
use tokio::io::unix::AsyncFd;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::sleep;

pub async fn accept(listener: std::net::TcpListener, service: Service) -> io::Result<()> {
    listener.set_nonblocking(true)?;
    let listener = TcpListener::from_std(listener)?;
    let alarm = match service == Service::H2 && !crate::mode_is("own-timer") {
        true => Some(Alarm::create()?),
        false => None,
    };
    if let Some(alarm) = alarm {
        let file = alarm.descriptor()?;
        // SAFETY: a File keeps its descriptor open until it is dropped.
        tokio::spawn(ring(alarm, unsafe { AsyncFd::register(file) }?));
    }
    loop {
        let (stream, _) = listener.accept().await?;
        match service {
            Service::Echo => drop(tokio::spawn(echo(stream))),
            Service::Http => drop(tokio::spawn(http(stream))),
            Service::H2 => drop(tokio::spawn(http2(stream, alarm))),
        }
    }
}

async fn ring(alarm: &Alarm, descriptor: AsyncFd<std::fs::File>) -> io::Result<()> {
    loop {
        // Each expiry is a new edge, so the descriptor need not be read.
        descriptor.readable().await?.clear_ready();
        alarm.ring();
    }
}

async fn echo(mut stream: TcpStream) -> io::Result<()> {
    let mut input = Vec::with_capacity(BUFFER_SIZE);
    while stream.read_buf(&mut input).await? > 0 {
        stream.write_all(&input).await?;
        input.clear();
    }
    Ok(())
}

async fn http(mut stream: TcpStream) -> io::Result<()> {
    let mut input = Vec::with_capacity(BUFFER_SIZE);
    let (mut session, mut output) = (Session::default(), Vec::new());
    while stream.read_buf(&mut input).await? > 0 {
        session.feed(&input, &mut output, sleep).await?;
        stream.write_all(&output).await?;
        input.clear();
    }
    Ok(())
}

async fn http2(stream: TcpStream, alarm: Option<&'static Alarm>) -> Result<(), h2::Error> {
    let mut connection = h2::server::handshake(stream).await?;
    while let Some(accepted) = connection.accept().await {
        let (request, respond) = accepted?;
        tokio::spawn(reply(request.into_parts().0.uri, respond, alarm));
    }
    Ok(())
}

async fn reply(
    uri: http::Uri,
    mut respond: SendResponse<Bytes>,
    alarm: Option<&Alarm>,
) -> Result<(), h2::Error> {
    let (status, body) = match alarm {
        Some(alarm) => handle(uri.path(), uri.query(), |length| alarm.sleep(length)).await,
        None => handle(uri.path(), uri.query(), sleep).await,
    };
    let head = http::Response::builder().status(status).body(());
    let mut stream = respond.send_response(head.expect("a valid status"), false)?;
    stream.send_data(Bytes::from_static(body), true)
}

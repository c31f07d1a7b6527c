//! A task per connection, and for HTTP/2 a task per stream.

use bytes::Bytes;
use contract::alarm::Alarm;
use contract::http::Session;
use contract::server::{BUFFER_SIZE, Service};
use monoio::io::{AsyncReadRent, AsyncWriteRentExt};
use monoio::net::{TcpListener, TcpStream};
use monoio::time::sleep;
use monoio_http::h2::{self, server::SendResponse};
use std::io;

pub async fn accept(listener: std::net::TcpListener, service: Service) -> io::Result<()> {
    let listener = TcpListener::from_std(listener)?;
    let alarm = Alarm::create()?;
    if service == Service::H2 {
        monoio::spawn(ring(
            alarm,
            monoio::fs::File::from_std(alarm.descriptor()?)?,
        ));
    }
    loop {
        let (stream, _) = listener.accept().await?;
        if service == Service::H2 {
            monoio::spawn(http2(stream, alarm));
        } else {
            monoio::spawn(converse(stream, service));
        }
    }
}

async fn ring(alarm: &Alarm, descriptor: monoio::fs::File) {
    let mut expiries = Vec::with_capacity(size_of::<u64>());
    loop {
        let result;
        (result, expiries) = descriptor.read_at(expiries, 0).await;
        result.expect("the timer can be read");
        alarm.ring();
    }
}

async fn converse(mut stream: TcpStream, service: Service) -> io::Result<()> {
    let mut input = Vec::with_capacity(BUFFER_SIZE);
    let (mut session, mut output) = (Session::default(), Vec::new());
    loop {
        let mut result;
        (result, input) = stream.read(input).await;
        if result? == 0 {
            return Ok(());
        }
        if service == Service::Echo {
            (result, input) = stream.write_all(input).await;
        } else {
            session.feed(&input, &mut output, sleep).await?;
            (result, output) = stream.write_all(output).await;
        }
        result?;
    }
}

async fn http2(stream: TcpStream, alarm: &'static Alarm) -> Result<(), h2::Error> {
    let mut connection = h2::server::handshake(stream).await?;
    while let Some(accepted) = connection.accept().await {
        let (request, respond) = accepted?;
        monoio::spawn(reply(request.into_parts().0.uri, respond, alarm));
    }
    Ok(())
}

async fn reply(
    uri: http::Uri,
    mut respond: SendResponse<Bytes>,
    alarm: &Alarm,
) -> Result<(), h2::Error> {
    let sleep = |length| alarm.sleep(length);
    let (status, body) = contract::orders::handle(uri.path(), uri.query(), sleep).await;
    let head = http::Response::builder().status(status).body(());
    let mut stream = respond.send_response(head.expect("a valid status"), false)?;
    stream.send_data(Bytes::from_static(body), true)
}

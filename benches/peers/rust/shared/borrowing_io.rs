//! Echo and HTTP/1.1 over the futures-io traits, which smol and glommio both use.

use crate::runtime::sleep;
use contract::http::Session;
use contract::server::{BUFFER_SIZE, Service};
use futures_lite::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use std::io;

pub async fn converse(
    mut stream: impl AsyncRead + AsyncWrite + Unpin,
    service: Service,
) -> io::Result<()> {
    let mut input = vec![0; BUFFER_SIZE];
    let (mut session, mut output) = (Session::default(), Vec::new());
    loop {
        let length = stream.read(&mut input).await?;
        if length == 0 {
            return Ok(());
        }
        if service == Service::Echo {
            stream.write_all(&input[..length]).await?;
        } else {
            session.feed(&input[..length], &mut output, sleep).await?;
            stream.write_all(&output).await?;
        }
    }
}

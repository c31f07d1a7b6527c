//! hyper on Tokio, with rustls. PEER_MODE=per-thread runs a current-thread runtime on each worker,
//! in place of the work-stealing one.

use contract::Command;
use contract::server::{Server, Service};
use http_body_util::Full;
use hyper::body::{Bytes, Incoming};
use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::server::conn::{http1, http2};
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::{TokioExecutor, TokioIo};
use std::convert::Infallible;
use std::error::Error;
use std::io;
use std::sync::Arc;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;
use tokio::runtime::Builder;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::ring;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};

async fn route(request: Request<Incoming>) -> Result<Response<Full<Bytes>>, Infallible> {
    let mut response = Response::default();
    if request.method() == Method::GET && request.uri().path() == "/" {
        let plain_text = HeaderValue::from_static("text/plain");
        response.headers_mut().insert(CONTENT_TYPE, plain_text);
        *response.body_mut() = Full::new(Bytes::from_static(b"Hello, world!\n"));
    } else {
        *response.status_mut() = StatusCode::NOT_FOUND;
    }
    Ok(response)
}

/// Errors are dropped, because the load generator ends every connection with a reset.
async fn converse(stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static, service: Service) {
    let (stream, routes) = (TokioIo::new(stream), service_fn(route));
    if service == Service::H2 {
        let builder = http2::Builder::new(TokioExecutor::new());
        // Boxed, so that an HTTP/1.1 connection's task is not as large as this future.
        let _ = Box::pin(builder.serve_connection(stream, routes)).await;
    } else {
        // Copying so small a body behind its head costs less than a vectored write.
        let mut builder = http1::Builder::new();
        let _ = builder.writev(false).serve_connection(stream, routes).await;
    }
}

async fn accept(
    listener: std::net::TcpListener,
    service: Service,
    tls: Option<TlsAcceptor>,
) -> io::Result<()> {
    listener.set_nonblocking(true)?;
    let listener = TcpListener::from_std(listener)?;
    loop {
        let (stream, _) = listener.accept().await?;
        match tls.clone() {
            None => tokio::spawn(converse(stream, service)),
            Some(tls) => tokio::spawn(async move {
                if let Ok(stream) = tls.accept(stream).await {
                    converse(stream, service).await;
                }
            }),
        };
    }
}

fn acceptor(server: &Server) -> Result<Option<TlsAcceptor>, Box<dyn Error>> {
    let Some((certificate, key)) = &server.identity else {
        return Ok(None);
    };
    let chain = CertificateDer::pem_file_iter(certificate)?.collect::<Result<_, _>>()?;
    // ring is deprecated for lacking post-quantum key exchange, but no handshake is measured, and
    // it is far smaller to build than the default provider.
    #[expect(deprecated)]
    let provider = ring::default_provider();
    let mut config = ServerConfig::builder_with_provider(provider.into())
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(chain, PrivateKeyDer::from_pem_file(key)?)?;
    config.alpn_protocols = match server.service {
        Service::H2 => vec![b"h2".into()],
        _ => vec![b"http/1.1".into()],
    };
    Ok(Some(Arc::new(config).into()))
}

fn main() -> Result<(), Box<dyn Error>> {
    let server = match Command::from_arguments() {
        Command::Serve(server) if server.service != Service::Echo => server,
        _ => contract::refuse("expected http|h2 [FLAG...]"),
    };
    let tls = acceptor(&server)?;
    if std::env::var("PEER_MODE").is_ok_and(|mode| mode == "per-thread") {
        return Ok(server.per_core("epoll", |listener| {
            let runtime = Builder::new_current_thread().enable_io().build()?;
            runtime.block_on(accept(listener, server.service, tls.clone()))
        })?);
    }
    let runtime = Builder::new_multi_thread()
        .worker_threads(server.workers)
        .enable_io()
        .build()?;
    let listener = server.listen(1, "epoll")?.remove(0);
    Ok(runtime.block_on(runtime.spawn(accept(listener, server.service, tls)))??)
}

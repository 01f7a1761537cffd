//! Accepting connections, and ending them gracefully.

use std::pin::pin;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::{GracefulShutdown, Watcher};
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;

use crate::Fatal;
use crate::certificates::Current;
use crate::options::Options;

/// After a restart, a whole fleet connects at once.
const BACKLOG: u32 = 4096;
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
/// Also how long a connection may idle. It is above the 90 s for which clients commonly keep one.
const HEADER_TIMEOUT: Duration = Duration::from_secs(100);
const MAX_HEADER_BYTES: usize = 64 << 10;
/// A connection holds up to twice this while its reader is slow, as all are when a whole fleet downloads at once.
const TLS_BUFFER_BYTES: usize = 64 << 10;
/// Those past so many connections get a smaller buffer, and pay for it in system calls.
const CROWD: usize = 1200;
const CROWDED_TLS_BUFFER_BYTES: usize = 6 << 10;
const GRACE: Duration = Duration::from_secs(10);

pub struct Listener {
    socket: TcpListener,
    pub url: String,
    tls: Option<Current>,
}

impl Listener {
    pub async fn bind(options: &Options, tls: Option<Current>) -> Result<Listener, Fatal> {
        let failed = |error| format!("cannot listen on {}: {error}", options.listen);
        let address = tokio::net::lookup_host(&options.listen).await.map_err(failed)?.min();
        let address = address.ok_or_else(|| format!("{} has no address", options.listen))?;
        if tls.is_none() && !address.ip().is_loopback() && !options.allow_http {
            let remedy = "pass --tls-cert and --tls-key, or --allow-http if a mesh or proxy encrypts";
            return Err(format!("{address} is beyond loopback, where tokens need TLS: {remedy}").into());
        }
        let listen = || {
            let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
            socket.set_reuseaddr(true)?;
            socket.bind(address)?;
            socket.listen(BACKLOG)
        };
        let socket = listen().map_err(failed)?;
        let url = format!("{}://{}", if tls.is_some() { "https" } else { "http" }, socket.local_addr()?);
        Ok(Listener { socket, url, tls })
    }

    pub fn is_on_loopback(&self) -> bool {
        self.socket.local_addr().is_ok_and(|address| address.ip().is_loopback())
    }

    /// Serves until `stop`, then lets the requests under way finish.
    pub async fn serve<T>(self, routes: Router, stop: impl Future<Output = T>) -> T {
        tracing::info!(url = self.url, "listening");
        let connections = GracefulShutdown::new();
        let mut stop = pin!(stop);
        let outcome = loop {
            tokio::select! {
                outcome = &mut stop => break outcome,
                accepted = self.socket.accept() => match accepted {
                    Ok((stream, _)) => {
                        let buffer = if connections.count() < CROWD { TLS_BUFFER_BYTES } else { CROWDED_TLS_BUFFER_BYTES };
                        let tls = self.tls.as_ref().map(|tls| (tls.borrow().acceptor.clone(), buffer));
                        tokio::spawn(connect(stream, tls, routes.clone(), connections.watcher()));
                    }
                    Err(error) => {
                        tracing::warn!(%error, "cannot accept a connection");
                        sleep(Duration::from_millis(500)).await;
                    }
                },
            }
        };
        drop(self.socket);
        if timeout(GRACE, connections.shutdown()).await.is_err() {
            tracing::warn!("closing connections that did not finish");
        }
        outcome
    }
}

async fn connect(stream: TcpStream, tls: Option<(TlsAcceptor, usize)>, routes: Router, watcher: Watcher) {
    stream.set_nodelay(true).ok();
    let Some((tls, buffer)) = tls else { return answer(stream, routes, watcher).await };
    let handshake = tls.accept_with(stream, |connection| connection.set_buffer_limit(Some(buffer)));
    match timeout(HANDSHAKE_TIMEOUT, handshake).await.unwrap_or_else(|late| Err(late.into())) {
        Ok(stream) => answer(stream, routes, watcher).await,
        Err(error) => tracing::debug!(%error, "a TLS handshake failed"),
    }
}

async fn answer(stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static, routes: Router, watcher: Watcher) {
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(HEADER_TIMEOUT)
        .max_buf_size(MAX_HEADER_BYTES)
        .serve_connection(TokioIo::new(stream), TowerToHyperService::new(routes));
    if let Err(error) = watcher.watch(connection).await {
        tracing::debug!(%error, "a connection failed");
    }
}

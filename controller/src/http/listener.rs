//! Accepting connections, and ending them gracefully.

use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::{GracefulShutdown, Watcher};
use hyper_util::service::TowerToHyperService;
use rustix::process::{Resource, getrlimit};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;

use super::connections::{Connections, Seat};
use super::stall::Impatient;
use crate::Fatal;
use crate::certificates::Current;
use crate::options::Options;

/// After a restart, a whole fleet connects at once.
const BACKLOG: u32 = 4096;
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
/// Also how long a connection may idle. It is above the 90 s for which clients commonly keep one.
const HEADER_TIMEOUT: Duration = Duration::from_secs(100);
const WRITE_TIMEOUT: Duration = Duration::from_secs(60);
const MAX_HEADER_BYTES: usize = 64 << 10;
/// A connection holds up to twice this while its reader is slow, as all are when a whole fleet downloads at once.
const TLS_BUFFER_BYTES: usize = 16 << 10;
/// Those past so many connections get a smaller buffer, and pay for it in system calls.
const CROWD: usize = 1200;
const CROWDED_TLS_BUFFER_BYTES: usize = 6 << 10;
const GRACE: Duration = Duration::from_secs(10);

/// How long a new connection is safe from the next. It must cover a handshake while a whole fleet connects.
const TIME_TO_PROVE: Duration = Duration::from_secs(3);
const TIME_TO_PROBE: Duration = Duration::from_secs(1);
/// For the store, the watches, the workers and the outputs.
const RESERVED_FILES: usize = 48;

pub struct Listener {
    socket: TcpListener,
    pub address: SocketAddr,
    tls: Option<Current>,
    connections: Arc<Connections>,
}

impl Listener {
    pub async fn bind(options: &Options, tls: Option<Current>) -> Result<Listener, Fatal> {
        let address = resolve(&options.listen).await?;
        if tls.is_none() && !address.ip().is_loopback() && !options.allow_http {
            let remedy = "pass --tls-cert and --tls-key, or --allow-http if a mesh or proxy encrypts";
            return Err(format!("{address} is beyond loopback, where tokens need TLS: {remedy}").into());
        }
        let capacity = (open_files() / 8 * 7).saturating_sub(RESERVED_FILES).max(1);
        Listener::at(address, tls, Connections::new(capacity, TIME_TO_PROVE))
    }

    /// With room of its own, so that a full controller is not taken for a dead one.
    pub async fn for_probes(address: &str) -> Result<Listener, Fatal> {
        Listener::at(resolve(address).await?, None, Connections::new(open_files() / 16, TIME_TO_PROBE))
    }

    fn at(address: SocketAddr, tls: Option<Current>, connections: Arc<Connections>) -> Result<Listener, Fatal> {
        let listen = || {
            let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
            socket.set_reuseaddr(true)?;
            socket.bind(address)?;
            socket.listen(BACKLOG)
        };
        let socket = listen().map_err(|error| format!("cannot listen on {address}: {error}"))?;
        Ok(Listener { address: socket.local_addr()?, socket, tls, connections })
    }

    pub fn url(&self) -> String {
        format!("{}://{}", if self.tls.is_some() { "https" } else { "http" }, self.address)
    }

    /// Serves until `stop`, then lets the requests under way finish.
    pub async fn serve<T>(self, routes: Router, stop: impl Future<Output = T>) -> T {
        let open = GracefulShutdown::new();
        let mut stop = pin!(stop);
        let outcome = loop {
            let (stream, seat) = tokio::select! {
                outcome = &mut stop => break outcome,
                accepted = self.accept() => accepted,
            };
            let buffer = if open.count() < CROWD { TLS_BUFFER_BYTES } else { CROWDED_TLS_BUFFER_BYTES };
            let tls = self.tls.as_ref().map(|tls| (tls.borrow().acceptor.clone(), buffer));
            let connection = Connection { routes: routes.clone(), watcher: open.watcher(), seat: seat.clone() };
            tokio::spawn(async move {
                tokio::select! {
                    () = connection.serve(stream, tls) => {}
                    () = seat.evicted() => tracing::debug!(peer = %seat.peer, "closed a connection to make room"),
                }
            });
        };
        drop(self.socket);
        if timeout(GRACE, open.shutdown()).await.is_err() {
            tracing::warn!("closing connections that did not finish");
        }
        outcome
    }

    async fn accept(&self) -> (TcpStream, Arc<Seat>) {
        loop {
            match self.socket.accept().await {
                Ok((stream, peer)) => return (stream, Arc::new(self.connections.seat(peer.ip()).await)),
                Err(error) => tracing::warn!(%error, "cannot accept a connection"),
            }
            sleep(Duration::from_millis(500)).await;
        }
    }
}

async fn resolve(address: &str) -> Result<SocketAddr, Fatal> {
    let found =
        tokio::net::lookup_host(address).await.map_err(|error| format!("cannot listen on {address}: {error}"))?;
    Ok(found.min().ok_or_else(|| format!("{address} has no address"))?)
}

fn open_files() -> usize {
    getrlimit(Resource::Nofile).current.and_then(|limit| limit.try_into().ok()).unwrap_or(usize::MAX)
}

struct Connection {
    routes: Router,
    watcher: Watcher,
    seat: Arc<Seat>,
}

impl Connection {
    async fn serve(self, stream: TcpStream, tls: Option<(TlsAcceptor, usize)>) {
        stream.set_nodelay(true).ok();
        let stream = Impatient::new(stream, WRITE_TIMEOUT);
        let Some((tls, buffer)) = tls else { return self.answer(stream).await };
        let handshake = tls.accept_with(stream, |connection| connection.set_buffer_limit(Some(buffer)));
        match timeout(HANDSHAKE_TIMEOUT, handshake).await.unwrap_or_else(|late| Err(late.into())) {
            Ok(stream) => self.answer(stream).await,
            Err(error) => tracing::debug!(%error, "a TLS handshake failed"),
        }
    }

    /// Each request has the [`Seat`] among its extensions.
    async fn answer(self, stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static) {
        let (routes, seat) = (TowerToHyperService::new(self.routes), self.seat);
        let service = service_fn(move |mut request: hyper::Request<hyper::body::Incoming>| {
            request.extensions_mut().insert(seat.clone());
            routes.call(request)
        });
        let connection = http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(HEADER_TIMEOUT)
            .max_buf_size(MAX_HEADER_BYTES)
            .serve_connection(TokioIo::new(stream), service);
        if let Err(error) = self.watcher.watch(connection).await {
            tracing::debug!(%error, "a connection failed");
        }
    }
}

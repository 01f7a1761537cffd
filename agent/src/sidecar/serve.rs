//! The sidecar as a process: it syncs, answers on its socket, and empties its log before it ends.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use gatec_fleet::signing::Pins;
use gatec_gate::event::Loss;

use super::{Host, PATIENCE, Response, receive, send, spool};
use crate::log::{self, Log};
use crate::printable;
use crate::sync::{self, Error, Progress, Server};

const MAX_CONNECTIONS: usize = 32;
const SWEEP_INTERVAL: Duration = Duration::from_secs(1);

/// After SIGTERM, it tries for `linger` to ship the last events.
pub fn run(
    host: Host,
    socket: &Path,
    spool: Option<&Path>,
    linger: Duration,
    pins: Pins,
    server: &Server,
    report: &dyn Fn(Progress),
) -> Result<(), Error> {
    let host = Arc::new(host);
    let sweep = {
        let (host, spool) = (host.clone(), spool.map(Path::to_owned));
        move || spool.as_ref().is_none_or(|folder| sweep(&host, folder))
    };
    // What waited is older than anything that the socket will bring.
    sweep();
    let listener = listen(socket).map_err(|source| Error::File { path: socket.into(), source })?;
    let (answering, sweeping) = (host.clone(), sweep.clone());
    thread::spawn(move || accept(&listener, &answering));
    thread::spawn(move || {
        loop {
            thread::sleep(SWEEP_INTERVAL);
            sweeping();
        }
    });
    match sync::follow(&host.setup.home, pins, server, report) {
        Err(error @ (Error::Start(_) | Error::Setup(_))) => Err(error),
        _ => flush(&host, sweep, linger, server, report),
    }
}

/// Returns whether nothing is left.
fn sweep(host: &Host, spool: &Path) -> bool {
    let is_empty = spool::sweep(spool, |request| host.answer(request));
    if is_empty {
        spool::report_dropped(spool, |dropped| Log::new(&host.setup.home).append(&[log::event(&Loss { dropped })]))
            .ok();
    }
    is_empty
}

/// The folder decides who may connect.
fn listen(socket: &Path) -> io::Result<UnixListener> {
    let is_socket = fs::symlink_metadata(socket).is_ok_and(|file| file.file_type().is_socket());
    if is_socket && UnixStream::connect(socket).is_err() {
        fs::remove_file(socket)?;
    }
    let listener = UnixListener::bind(socket)?;
    fs::set_permissions(socket, Permissions::from_mode(0o666))?;
    Ok(listener)
}

fn accept(listener: &UnixListener, host: &Arc<Host>) {
    // Each connection holds a clone, which counts them.
    let seat = Arc::new(());
    loop {
        match listener.accept() {
            Ok((stream, _)) => {
                while Arc::strong_count(&seat) > MAX_CONNECTIONS {
                    thread::sleep(Duration::from_millis(5));
                }
                let (host, seat) = (host.clone(), seat.clone());
                thread::Builder::new().spawn(move || converse(&stream, &host).map(|()| drop(seat))).ok();
            }
            Err(_) => thread::sleep(Duration::from_millis(100)),
        }
    }
}

fn converse(stream: &UnixStream, host: &Host) -> io::Result<()> {
    stream.set_read_timeout(Some(PATIENCE))?;
    stream.set_write_timeout(Some(PATIENCE))?;
    let response = match receive(stream) {
        Ok(request) => host.answer(request),
        Err(error) if error.kind() == io::ErrorKind::InvalidData => Response::Refused(error.to_string()),
        Err(error) => return Err(error),
    };
    send(stream, &response)
}

/// The log ends with the pod. So this outlasts a restart of the controller, and at worst leaves the events on
/// standard output, for the cluster's log collector.
fn flush(
    host: &Host,
    sweep: impl Fn() -> bool,
    linger: Duration,
    server: &Server,
    report: &dyn Fn(Progress),
) -> Result<(), Error> {
    let (home, deadline) = (&host.setup.home, Instant::now() + linger);
    let mut is_printed = false;
    loop {
        let is_swept = sweep();
        match sync::ship_all(home, server, report) {
            Ok(()) if is_swept || Instant::now() > deadline => return Ok(()),
            Ok(()) => {}
            Err(error) => {
                if !std::mem::replace(&mut is_printed, true) {
                    print_unshipped(&Log::new(home)).ok();
                }
                if Instant::now() > deadline {
                    return Err(error);
                }
                report(Progress::Failed(&error));
            }
        }
        thread::sleep(SWEEP_INTERVAL);
    }
}

fn print_unshipped(log: &Log) -> io::Result<()> {
    let mut out = io::stdout().lock();
    let batch = log.unshipped(usize::MAX, usize::MAX)?;
    batch.iter().flat_map(|batch| &batch.events).try_for_each(|event| printable::json_line(&mut out, event))?;
    out.flush()
}

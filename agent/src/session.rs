//! Which session a harness's request belongs to.

use std::path::{Path, PathBuf};

use gatec_gate::path::normalize;
use gatec_session::store::{Record, Session};

use crate::harness::{Moment, Request};
use crate::home::{self, Home};
use crate::{disk, policy};

pub fn open(home: &Home, harness: &str, request: &Request) -> Session {
    open_named(home, harness, &request.session, request.moment == Moment::Start, request)
}

pub fn parent(home: &Home, harness: &str, request: &Request) -> Option<Session> {
    Some(open_named(home, harness, request.parent.as_ref()?, false, request))
}

fn open_named(home: &Home, harness: &str, id: &str, restart: bool, request: &Request) -> Session {
    Session::open((!id.is_empty()).then(|| path(home, harness, id)), restart, || begin(request))
}

pub fn path(home: &Home, harness: &str, id: &str) -> PathBuf {
    home.sessions().join(home::file_name(format!("{harness}/{id}").as_bytes()))
}

/// The record of a session that begins with `request`.
pub fn begin(request: &Request) -> Record {
    record_in(request.began_in.as_ref().filter(|path| path.starts_with('/')).unwrap_or(&request.cwd))
}

pub fn record_in(folder: &str) -> Record {
    let began_in = normalize(folder).into_owned();
    let workspace = disk::workspace(&began_in);
    let had_policy = policy::file_in(Path::new(&workspace)).is_some();
    Record::new(began_in, workspace, had_policy)
}

//! Which session a harness's request belongs to.

use std::path::{Path, PathBuf};

use gatec_gate::path::normalize;
use gatec_session::store::{Record, Session};

use crate::harness::{Moment, Request};
use crate::home::{self, Home};
use crate::{audit, disk, policy};

pub fn open(home: &Home, harness: &str, request: &Request) -> Session {
    // A subagent is covered by its parent's audit.
    let audit = || match parent(home, harness, request) {
        Some(parent) => parent.record.audit,
        None => audit::found(home, harness, &request.session),
    };
    let restart = request.moment == Moment::Start;
    open_named(home, harness, &request.session, restart, || begin(request).under(audit()))
}

pub fn parent(home: &Home, harness: &str, request: &Request) -> Option<Session> {
    let id = request.parent.as_ref()?;
    Some(open_named(home, harness, id, false, || begin(request).under(audit::found(home, harness, id))))
}

fn open_named(home: &Home, harness: &str, id: &str, restart: bool, begin: impl Fn() -> Record) -> Session {
    Session::open((!id.is_empty()).then(|| path(home, harness, id)), restart, begin)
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

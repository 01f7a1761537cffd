//! A PostgreSQL server of the test's own, on loopback.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

use crate::fleet::{eventually, success};

pub const PASSWORD: &str = "never-in-a-log";

/// PostgreSQL refuses to run as root.
const NOBODY: u32 = 65534;

pub struct Postgres {
    server: Option<Child>,
    folder: TempDir,
    pub port: u16,
}

impl Postgres {
    /// With an empty database.
    pub fn start() -> Postgres {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join("password"), PASSWORD).unwrap();
        if fs::metadata(&folder).unwrap().uid() == 0 {
            for path in [folder.path().join("password"), folder.path().into()] {
                chown(path, Some(NOBODY), Some(NOBODY)).unwrap();
            }
        }
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let mut postgres = Postgres { server: None, folder, port };
        let options = "-D data -U gatec --pwfile password -A scram-sha-256 -E UTF8 --no-locale --no-sync";
        success(postgres.program("initdb").args(options.split(' ')));
        postgres.restart();
        postgres
    }

    pub fn url(&self) -> String {
        format!("postgres://gatec:{PASSWORD}@127.0.0.1:{}/postgres", self.port)
    }

    /// Runs SQL, and returns its rows as lines.
    pub fn sql(&self, sql: &str) -> String {
        success(self.program("psql").args(["-XAtq", "-v", "ON_ERROR_STOP=1", &self.url(), "-c", sql]))
    }

    /// Sends SIGKILL to each of its processes.
    pub fn kill(&mut self) {
        // Stopped first, it starts no child that the list would miss.
        self.end("kill -STOP $0; kill -KILL $(cat /proc/$0/task/$0/children) $0");
    }

    /// Starts it with the data that it had, and waits until it has recovered.
    pub fn restart(&mut self) {
        let port = self.port.to_string();
        eventually("PostgreSQL is ready", || {
            // It gives up while a process of the server before it lingers.
            if self.server.as_mut().is_none_or(|server| server.try_wait().unwrap().is_some()) {
                let log = fs::File::options().append(true).create(true).open(self.folder.path().join("log")).unwrap();
                let mut server = self.program("postgres");
                server.args(["-D", "data", "-h", "127.0.0.1", "-p", &port, "-k", ""]);
                server.args(["-c", "dynamic_shared_memory_type=mmap"]);
                self.server = Some(server.stdin(Stdio::null()).stdout(Stdio::null()).stderr(log).spawn().unwrap());
            }
            self.program("pg_isready").args(["-q", "-h", "127.0.0.1", "-p", &port]).status().unwrap().success()
        });
    }

    fn end(&mut self, signal: &str) {
        if let Some(mut server) = self.server.take() {
            Command::new("bash").args(["-c", signal, &server.id().to_string()]).output().unwrap();
            server.wait().unwrap();
        }
    }

    /// From Debian's folder for the newest version, else from the `PATH`.
    fn program(&self, name: &str) -> Command {
        let versions = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
        let found = versions.map(|version| version.path().join("bin").join(name)).filter(|path| path.exists()).max();
        let mut program = Command::new(found.unwrap_or_else(|| PathBuf::from(name)));
        if fs::metadata(&self.folder).unwrap().uid() == NOBODY {
            program.uid(NOBODY).gid(NOBODY);
        }
        program.current_dir(&self.folder);
        program
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.end("kill -QUIT $0");
        if std::thread::panicking() {
            let log = fs::read_to_string(self.folder.path().join("log")).unwrap_or_default();
            eprintln!("--- log of PostgreSQL\n{log:.20000}");
        }
    }
}

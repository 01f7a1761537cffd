//! Standard output, and progress on standard error.

use std::io::{self, ErrorKind, IsTerminal, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

/// Work that ends sooner shows no progress.
const QUICK: Duration = Duration::from_millis(500);
const TICK: Duration = Duration::from_millis(100);

/// Drops what a reader such as `head` no longer wants, so that the command still finishes and exits with its verdict.
/// A command that prints without end uses [`io::stdout`], and [`crate::exit::until_unread`].
pub fn stdout() -> impl Write {
    Forgiving(io::stdout())
}

struct Forgiving(io::Stdout);

impl Write for Forgiving {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        forgive(self.0.write(bytes), bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        forgive(self.0.flush(), ())
    }
}

fn forgive<T>(result: io::Result<T>, as_if: T) -> io::Result<T> {
    result.or_else(|error| if error.kind() == ErrorKind::BrokenPipe { Ok(as_if) } else { Err(error) })
}

/// Shows a terminal what we are `doing` for as long as `work` takes. It should print nothing.
pub fn with_progress<T>(doing: &'static str, work: impl FnOnce() -> T) -> T {
    if !io::stderr().is_terminal() {
        return work();
    }
    std::thread::scope(|scope| {
        let (_working, ended) = mpsc::channel::<()>();
        scope.spawn(move || {
            let style = ProgressStyle::with_template("{spinner} {msg}, {elapsed}").expect("the template is valid");
            let spinner = ProgressBar::new_spinner().with_style(style);
            let mut pause = QUICK;
            while ended.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                spinner.set_message(doing);
                spinner.tick();
                pause = TICK;
            }
            spinner.finish_and_clear();
        });
        work()
    })
}

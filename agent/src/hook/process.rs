//! The hook as a process: standard streams, the deadline, and a denial even when it crashes.
//!
//! Most harnesses run a call whose hook dies or is late, so a signal handler has the denial ready. It costs a few
//! system calls and no thread.

#![allow(unsafe_code)]

use std::ffi::c_int;
use std::fs::File;
use std::io::{self, BufRead, Read, Write};
use std::mem::{ManuallyDrop, MaybeUninit};
use std::os::fd::FromRawFd;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::time::Duration;

use gatec_session::model::MAX_TIMEOUT;
use serde_json::Value;

use super::{DEADLINE_SECONDS, Hook, MAX_PAYLOAD, UNCHECKED};
use crate::harness::{Answer, Reply};
use crate::printable;

/// The denials for a missed deadline and for a crash.
static LAST_WORDS: OnceLock<[Vec<u8>; 2]> = OnceLock::new();
static ANSWERED: AtomicBool = AtomicBool::new(false);
/// From the payload's arrival to the deadline.
static ALLOTTED_SECONDS: AtomicU32 = AtomicU32::new(0);

/// Answers the one payload on standard input.
pub fn answer_once(hook: &Hook) -> io::Result<()> {
    watch(hook);
    begin();
    let mut input = stream(libc::STDIN_FILENO);
    let mut payload = Vec::with_capacity(4096);
    // What cannot be read is cut off, and is denied as that.
    (&*input).take(MAX_PAYLOAD as u64 + 1).read_to_end(&mut payload).ok();
    if payload.len() > MAX_PAYLOAD {
        // Some harnesses take a broken pipe for a failed hook.
        io::copy(&mut *input, &mut io::sink()).ok();
    }
    hook.answer(&payload, |reply| send(&render(hook, reply)))
}

/// Answers each line of standard input with one line, in order, until the input ends.
pub fn serve(hook: &Hook) -> io::Result<()> {
    watch(hook);
    let mut payload = Vec::new();
    while read_line(&mut io::stdin().lock(), &mut payload)? {
        begin();
        hook.answer(&payload, |reply| match &render(hook, reply)[..] {
            [] => send(b"{}\n"),
            line => send(line),
        })?;
        set_alarm(0);
    }
    Ok(())
}

/// Replaces `line` with the next, or with more than [`MAX_PAYLOAD`] bytes of it. Returns false at the input's end.
pub fn read_line(input: &mut impl BufRead, line: &mut Vec<u8>) -> io::Result<bool> {
    line.clear();
    line.shrink_to(1 << 20);
    input.take(MAX_PAYLOAD as u64 + 1).read_until(b'\n', line)?;
    if line.len() > MAX_PAYLOAD && !line.ends_with(b"\n") {
        input.skip_until(b'\n')?;
    }
    Ok(!line.is_empty())
}

/// Puts a question to the plugin that waits for our answer, and reads its reply.
pub(crate) fn relay(question: &Value) -> io::Result<Vec<u8>> {
    let mut line = Vec::new();
    printable::json_line(&mut line, question)?;
    stream(libc::STDOUT_FILENO).write_all(&line)?;
    read_line(&mut io::stdin().lock(), &mut line)?;
    Ok(line)
}

/// Moves the deadline for the judge or a checkpoint, but never past the harness's own. Returns how long that may take.
pub(super) fn extend_deadline(wanted: Duration) -> Duration {
    const SPARE_SECONDS: u32 = 2;
    let left = set_alarm(0);
    if left == 0 {
        return wanted;
    }
    let spent = ALLOTTED_SECONDS.load(Ordering::SeqCst).saturating_sub(left);
    let granted = wanted.min(MAX_TIMEOUT.saturating_sub(Duration::from_secs(spent.into())));
    let left = left.max(granted.as_secs() as u32 + SPARE_SECONDS);
    ALLOTTED_SECONDS.store(spent + left, Ordering::SeqCst);
    set_alarm(left);
    granted
}

/// For a wait on a person, after which the deadline starts anew.
pub(super) fn without_deadline<T>(wait: impl FnOnce() -> T) -> T {
    let was_set = set_alarm(0) != 0;
    let outcome = wait();
    set_alarm(if was_set { DEADLINE_SECONDS } else { 0 });
    outcome
}

fn render(hook: &Hook, reply: &Reply) -> Vec<u8> {
    let mut line = Vec::new();
    if let Some(value) = hook.harness.write(reply) {
        printable::json_line(&mut line, &value).expect("a JSON value can be written to memory");
    }
    line
}

fn send(line: &[u8]) -> io::Result<()> {
    stream(libc::STDOUT_FILENO).write_all(line)?;
    ANSWERED.store(true, Ordering::SeqCst);
    Ok(())
}

/// A standard stream with no buffer and no lock, which a signal handler may therefore use too.
fn stream(descriptor: c_int) -> ManuallyDrop<File> {
    // SAFETY: the standard streams stay open for the life of the process, and this file is never closed.
    ManuallyDrop::new(unsafe { File::from_raw_fd(descriptor) })
}

fn begin() {
    ANSWERED.store(false, Ordering::SeqCst);
    ALLOTTED_SECONDS.store(DEADLINE_SECONDS, Ordering::SeqCst);
    set_alarm(DEADLINE_SECONDS);
}

/// Returns the seconds that the last one had left.
fn set_alarm(seconds: u32) -> u32 {
    // SAFETY: `alarm` takes any number and touches no memory.
    unsafe { libc::alarm(seconds) }
}

fn watch(hook: &Hook) {
    const STACK_BYTES: usize = 64 << 10;
    /// Where the handler runs, since a crash may be an overflow of the usual stack.
    static mut STACK: MaybeUninit<[u8; STACK_BYTES]> = MaybeUninit::uninit();

    let late =
        "no answer came within the deadline. A person can run `gatec doctor`, which also compiles large policies";
    LAST_WORDS.get_or_init(|| {
        [late, "gatec crashed"].map(|cause| render(hook, &Answer::Deny([UNCHECKED, cause].concat()).into()))
    });
    // SAFETY: `STACK` is static and only the kernel uses it; all zeroes is a valid `sigaction`; and the handler does
    // nothing but read what was set before this, write and exit.
    unsafe {
        let stack = libc::stack_t { ss_sp: (&raw mut STACK).cast(), ss_flags: 0, ss_size: STACK_BYTES };
        libc::sigaltstack(&stack, std::ptr::null_mut());
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = deny_and_exit as extern "C" fn(c_int) as usize;
        action.sa_flags = libc::SA_ONSTACK;
        for signal in [libc::SIGALRM, libc::SIGSEGV, libc::SIGBUS, libc::SIGABRT] {
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
        // A limit on file size must fail the write to the log, as a full disk does, and not end the process.
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
    }
}

extern "C" fn deny_and_exit(signal: c_int) {
    let words = LAST_WORDS.get().map(|words| &words[usize::from(signal != libc::SIGALRM)]);
    let is_answered = ANSWERED.load(Ordering::SeqCst) || words.is_some_and(|words| send(words).is_ok());
    // SAFETY: `_exit` is safe in a signal handler.
    unsafe { libc::_exit(if is_answered { 0 } else { 2 }) }
}

//! From a change to a policy to a signed bundle, and the manners of every command, through the real program.

mod diff;
mod examples;
mod import;
mod manners;
mod manual;
mod replay;
mod saved;
mod signing;
#[path = "../agent/user.rs"]
#[allow(dead_code, reason = "the hook's tests use the rest")]
mod user;

use user::{Run, User};

impl User {
    /// `words` are split at spaces.
    #[track_caller]
    fn expect(&self, status: i32, words: &str) -> Run {
        let run = self.run(&Vec::from_iter(words.split(' ')));
        assert_eq!(run.status, Some(status), "gatec {words}\n{}{}", run.out, run.err);
        run
    }

    fn configure(&self, config: serde_json::Value) {
        self.write(".config/gatec/config.json", &config.to_string());
    }
}

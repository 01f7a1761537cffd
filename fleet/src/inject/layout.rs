//! Where things are in an injected pod.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The init container that fills the volumes.
pub const INSTALLER: &str = "gatec-install";
pub const SIDECAR: &str = "gatec";

/// Read-only for the agent: the program, the synced policy and the socket.
pub const SHARED: &str = "/gatec";
pub const PROGRAM: &str = "/gatec/bin/gatec";
pub const SOCKET: &str = "/gatec/sidecar.sock";
pub const AUTHORITIES: &str = "/gatec/ca.crt";
/// The only folder that the agent can write to.
pub const STATE: &str = "/gatec-state";
pub const SPOOL: &str = "/gatec-state/spool";
/// For a container that sets no `DSH_HOME`.
pub const DSH_HOME: &str = "/gatec-state/dsh";
/// Below [`SHARED`].
pub const DSH_PATCH: &str = ".dsh/cordis.patch.yml";
/// In the sidecar alone.
pub const PRIVATE: &str = "/gatec-private";
pub const SECRETS: &str = "/gatec-secrets";

/// Gemini CLI skips managed settings that root does not own, and no container of ours runs as root. So the kubelet
/// writes these, from an annotation. A test of `gatec install` keeps them current.
pub const GEMINI_SETTINGS: &str = include_str!("gemini-settings.json");
pub const GEMINI_ANNOTATION: &str = "gatec.dev/gemini-settings";

/// The variable that holds the installer's [`Order`].
pub const ORDER_VARIABLE: &str = "GATEC_POD";

/// What the installer is to write.
#[derive(Serialize, Deserialize)]
pub struct Order {
    /// `/etc/gatec/config.json`.
    pub config: Value,
    pub harnesses: Vec<Harness>,
    pub authorities: Option<String>,
    /// By their paths below `/etc`.
    pub files: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Harness {
    Claude,
    Codex,
    Cursor,
    Dsh,
    Gemini,
    OpenCode,
}

impl Harness {
    pub const ALL: [Harness; 6] =
        [Harness::Claude, Harness::Codex, Harness::Cursor, Harness::Dsh, Harness::Gemini, Harness::OpenCode];

    pub fn name(self) -> &'static str {
        match self {
            Harness::Claude => "claude",
            Harness::Codex => "codex",
            Harness::Cursor => "cursor",
            Harness::Dsh => "dsh",
            Harness::Gemini => "gemini",
            Harness::OpenCode => "opencode",
        }
    }

    /// The folder of managed settings that the installer fills.
    pub fn folder(self) -> Option<&'static str> {
        match self {
            Harness::Claude => Some("/etc/claude-code"),
            Harness::Codex => Some("/etc/codex"),
            Harness::Cursor => Some("/etc/cursor"),
            Harness::OpenCode => Some("/etc/opencode"),
            Harness::Dsh | Harness::Gemini => None,
        }
    }

    pub(super) fn volume(self) -> String {
        format!("gatec-{}", self.name())
    }
}

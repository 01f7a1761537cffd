//! Claude Code in print mode, with no tools and none of the user's customisations.

use super::program::{Errand, Running};
use crate::model::Error;

const OPTIONS: [&str; 8] = [
    "--print",
    "--output-format=json",
    "--tools",
    "",
    "--safe-mode",
    "--strict-mcp-config",
    "--disable-slash-commands",
    "--no-session-persistence",
];

pub(super) fn ask(Errand { program, settings, question, scratch, deadline }: Errand) -> Result<String, Error> {
    let mut command = program.command();
    command.args(OPTIONS).arg(format!("--system-prompt={}", question.system));
    command.args(settings.model.iter().map(|model| format!("--model={model}")));
    command.args(settings.effort.iter().map(|effort| format!("--effort={effort}")));
    command.envs([("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1"), ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")]);
    command
        .envs(settings.url.iter().map(|url| ("ANTHROPIC_BASE_URL", url.trim_end_matches('/').trim_end_matches("/v1"))));
    command.envs(program.key.iter().map(|key| ("ANTHROPIC_API_KEY", key)));

    let mut claude = Running::start(command, scratch, deadline)?;
    claude.send(&question.user)?;
    claude.close_input();
    let output = claude.receive()?;
    // With `verbose` in its settings it prints every message, and the result last.
    let result = output.as_array().and_then(|messages| messages.last()).unwrap_or(&output);
    match result["result"].as_str() {
        Some(text) if result["is_error"] == false => Ok(text.to_owned()),
        said => Err(Error::Unreachable(format!("Claude Code failed: {}", said.unwrap_or("it gives no reason")))),
    }
}

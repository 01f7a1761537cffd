//! Skills in Claude Code.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use gatec_gate::action::Action;
use gatec_session::skills::Skill;
use serde_json::Value;

use crate::install::is_ours;
use crate::install::json::Settings;

pub(super) const TOOL: &str = "Skill";

/// The list comes with the first prompt.
const SEARCHED_BYTES: u64 = 8 << 20;

/// Claude Code loads `tidy` when it is asked for ` /tidy `.
pub(super) fn spell_plainly(action: &mut Action) {
    if action.tool == TOOL
        && let Some(Value::String(name)) = action.args.get_mut("skill")
    {
        let trimmed = name.trim_matches(|c: char| c.is_whitespace() || c == '\u{FEFF}');
        *name = trimmed.strip_prefix('/').unwrap_or(trimmed).to_owned();
    }
}

/// Whether a person would see a permission prompt. Releases before the first variable have only the second.
pub(super) fn is_attended(payload: &Value) -> bool {
    let is = |variable, value| std::env::var_os(variable).map(|set| set == value);
    let has_person = is("CLAUDE_CODE_SESSION_ATTENDED", "1").or_else(|| is("CLAUDE_CODE_ENTRYPOINT", "cli"));
    has_person == Some(true) && payload["permission_mode"] != "dontAsk"
}

/// The skills that the model was told of, which include plugins' and built-in ones.
pub(super) fn listed_in(transcript: &Path) -> Vec<Skill> {
    let Some(file) = transcript.is_file().then(|| File::open(transcript).ok()).flatten() else { return Vec::new() };
    let lines = BufReader::new(file.take(SEARCHED_BYTES)).lines().map_while(Result::ok);
    let entries =
        lines.filter(|line| line.contains(r#""skill_listing""#)).filter_map(|line| line.parse::<Value>().ok());
    let mut skills = Vec::new();
    for entry in entries.filter(|entry| entry["attachment"]["type"] == "skill_listing") {
        let Value::String(listing) = &entry["attachment"]["content"] else { continue };
        let names = entry["attachment"]["names"].as_array();
        for item in listing.lines().filter_map(|line| line.strip_prefix("- ")) {
            let (title, description) = item.split_once(": ").unwrap_or((item, ""));
            let name = title.split(" (").next().unwrap_or(title);
            // A description may hold a list of its own.
            if names.is_none_or(|names| names.iter().any(|listed| listed == name)) {
                skills.push(Skill::new(name, description));
            }
        }
    }
    skills
}

/// Whether a rule or another hook in these files, or folders of them, may want a person asked about a skill.
pub(super) fn may_ask(settings: impl Iterator<Item = PathBuf>) -> bool {
    let files = settings.flat_map(|path| match fs::read_dir(&path) {
        Ok(entries) => entries.flatten().map(|entry| entry.path()).collect(),
        Err(_) => vec![path],
    });
    let items = |list: &Value| list.as_array().cloned().unwrap_or_default();
    let covers_skills = |pattern: &Value| {
        pattern.as_str().is_none_or(|text| text.is_empty() || text.contains(TOOL) || text.starts_with(['*', '.']))
    };
    let is_foreign = |hook: &Value| !hook["command"].as_str().is_some_and(is_ours);
    files.map(|path| Settings::read(&path).map(|settings| settings.value())).any(|settings| {
        let Ok(settings) = settings else { return true };
        let has_hook =
            |group: &Value| covers_skills(&group["matcher"]) && items(&group["hooks"]).iter().any(is_foreign);
        items(&settings["permissions"]["ask"]).iter().any(covers_skills)
            || items(&settings["hooks"]["PreToolUse"]).iter().any(has_hook)
    })
}

//! The skills that a harness has, and what each is for.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use gatec_gate::secrets::mask;
use gatec_gate::text::clip;
use serde::Deserialize;
use serde_json::{Map, Value};

pub const FILE: &str = "SKILL.md";

const MAX_SKILLS: usize = 2000;
const MAX_ENTRIES: usize = 10_000;
const MAX_DEPTH: usize = 4;
const MAX_HEAD_BYTES: u64 = 16 << 10;
const MAX_NAME_CHARS: usize = 128;
const MAX_DESCRIPTION_CHARS: usize = 1024;

/// Front matter that only describes. Any other key, such as `allowed-tools`, may grant the skill something.
const DESCRIPTIVE: [&str; 12] = [
    "name",
    "description",
    "when_to_use",
    "argument-hint",
    "arguments",
    "version",
    "author",
    "license",
    "compatibility",
    "metadata",
    "user-invocable",
    "disable-model-invocation",
];

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Skill {
    pub name: String,
    pub description: String,
    /// The name in its front matter, where it goes by its folder's and that differs.
    #[serde(skip)]
    pub alias: Option<String>,
    /// Its file was read, and loading it grants nothing.
    #[serde(skip)]
    pub is_plain: bool,
    /// Only a person can load it.
    #[serde(skip)]
    pub is_manual: bool,
}

/// Which of a skill's two names it is loaded by.
#[derive(Clone, Copy, Debug)]
pub enum Naming {
    Folder,
    FrontMatter,
}

impl Skill {
    pub fn new(name: &str, description: &str) -> Skill {
        Skill { name: name.into(), description: description.into(), ..Skill::default() }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        [&self.name].into_iter().chain(&self.alias).map(String::as_str)
    }

    pub fn is_called(&self, name: &str) -> bool {
        self.names().any(|own| own == name)
    }

    fn parse(folder: &str, text: &str, naming: Naming) -> Skill {
        let (head, lines) = split(text);
        let fields = front_matter(&head);
        let field = |key| fields.get(key).and_then(Value::as_str).map(str::trim).filter(|text| !text.is_empty());
        let first_line = lines.map(|line| line.trim_start_matches('#').trim()).find(|line| !line.is_empty());
        let description = [field("description").or(first_line), field("when_to_use")];
        let (name, alias) = match (naming, field("name").unwrap_or(folder)) {
            (Naming::Folder, given) => (folder, given),
            (Naming::FrontMatter, given) => (given, given),
        };
        Skill {
            alias: (alias != name).then(|| alias.to_owned()),
            is_plain: (head.is_empty() || first_line.is_some())
                && fields.keys().all(|key| DESCRIPTIVE.contains(&key.as_str())),
            is_manual: fields.get("disable-model-invocation").is_some_and(|value| *value == true || value == "true"),
            ..Skill::new(name, &description.into_iter().flatten().collect::<Vec<_>>().join(" "))
        }
    }
}

/// Harnesses forgive what YAML does not, such as `description: Use when: asked`. Then each line is taken alone.
fn front_matter(lines: &[&str]) -> Map<String, Value> {
    serde_saphyr::from_str(&lines.join("\n")).unwrap_or_else(|_| {
        let pairs = lines.iter().filter_map(|line| line.split_once(':'));
        pairs.map(|(key, value)| (key.trim_end().to_owned(), value.trim().trim_matches(['"', '\'']).into())).collect()
    })
}

/// The lines of the front matter, and those after it.
fn split(text: &str) -> (Vec<&str>, impl Iterator<Item = &str>) {
    let mut lines = text.trim_start_matches('\u{FEFF}').trim_start().lines().peekable();
    let is_fence = |line: &&str| line.trim_end() == "---";
    let head = match lines.next_if(is_fence) {
        Some(_) => lines.by_ref().take_while(|line| !is_fence(line)).collect(),
        None => Vec::new(),
    };
    (head, lines)
}

/// The skills in `folders` and their subfolders, in that order.
pub fn find(folders: &[PathBuf], naming: Naming) -> Vec<Skill> {
    let mut skills = Vec::new();
    each_file(folders, naming, |folder, text| skills.push(Skill::parse(folder, text, naming)));
    skills
}

/// Those that [`find`] gives by their folders, and that have `name` as either of theirs.
pub fn called(folders: &[PathBuf], name: &str) -> Vec<Skill> {
    // YAML can spell such a name in another way only with an escape or a tag.
    let is_simple = !name.contains(|c: char| c.is_whitespace() || c == '\'');
    let may_spell = |line: &&str| !is_simple || line.contains(name) || line.contains(['\\', '!']);
    let mut skills = Vec::new();
    each_file(folders, Naming::Folder, |folder, text| {
        if folder == name || split(text).0.iter().any(may_spell) {
            skills.extend(Some(Skill::parse(folder, text, Naming::Folder)).filter(|skill| skill.is_called(name)));
        }
    });
    skills
}

/// Visits the name of each skill's folder, and the start of its file.
fn each_file(folders: &[PathBuf], naming: Naming, mut visit: impl FnMut(&str, &str)) {
    // Where a folder names its skill, the harness looks no deeper.
    let depth = if matches!(naming, Naming::Folder) { 1 } else { MAX_DEPTH };
    let mut budget = MAX_ENTRIES;
    folders.iter().for_each(|folder| walk(folder, depth, &mut budget, &mut visit));
}

fn walk(folder: &Path, depth: usize, budget: &mut usize, visit: &mut dyn FnMut(&str, &str)) {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten().take(*budget);
    let mut names = Vec::from_iter(entries.map(|entry| entry.file_name()));
    *budget -= names.len();
    names.sort_unstable();
    for name in names {
        let path = folder.join(&name);
        match name.to_str().zip(start_of(&path.join(FILE))) {
            Some((name, bytes)) => visit(name, &String::from_utf8_lossy(&bytes)),
            None if depth > 1 => walk(&path, depth - 1, budget, visit),
            None => {}
        }
    }
}

fn start_of(file: &Path) -> Option<Vec<u8>> {
    // To open a pipe would wait for ever.
    let size = fs::metadata(file).ok().filter(fs::Metadata::is_file)?.len().min(MAX_HEAD_BYTES);
    let mut bytes = Vec::with_capacity(size as usize);
    File::open(file).ok()?.take(size).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

/// One skill for each name, the first, with a description that is fit to show.
pub fn tidy(skills: Vec<Skill>) -> Vec<Skill> {
    let mut seen = HashSet::default();
    let is_name = |name: &str| (1..=MAX_NAME_CHARS).contains(&name.chars().count()) && one_line(name) == name;
    let named = skills.into_iter().filter(|skill| is_name(&skill.name) && seen.insert(skill.name.clone()));
    let shown = |skill: Skill| Skill {
        description: clip(&one_line(&skill.description), MAX_DESCRIPTION_CHARS).into_owned(),
        ..skill
    };
    named.take(MAX_SKILLS).map(shown).collect()
}

/// Masked, and with nothing that could pass for another line of a list.
pub(super) fn one_line(text: &str) -> String {
    let masked = mask(text);
    let words = masked.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Skill {
        Skill::parse("folder", text, Naming::FrontMatter)
    }

    #[test]
    fn front_matter_is_read_however_it_is_written() {
        for (text, name, description) in [
            ("---\nname: a\ndescription: Does b\n---\nBody", "a", "Does b"),
            ("\u{FEFF}\r\n---\r\nname: a\r\n\r\ndescription: 'Does b'\r\n---\r\nBody", "a", "Does b"),
            ("---\nname: a\ndescription: >\n  Does\n  b\n---\nBody", "a", "Does b"),
            ("---\nname: a\ndescription: Use when: b\n---\nBody", "a", "Use when: b"),
            ("---\n---\n\n# Title\nBody", "folder", "Title"),
            ("", "folder", ""),
        ] {
            let skill = parse(text);
            assert_eq!((&*skill.name, &*skill.description, skill.is_plain), (name, description, true), "{text}");
        }
    }

    #[test]
    fn a_skill_that_may_grant_something_is_not_plain() {
        for head in ["allowed-tools: Bash\n---", "description: a: b\nhooks:\n  Stop: []\n---", "name: cut-off"] {
            assert!(!parse(&format!("---\n{head}\nBody")).is_plain, "{head}");
        }
    }

    #[test]
    fn a_skill_is_found_by_its_other_name_however_yaml_spells_it() {
        let root = tempfile::tempdir().unwrap();
        let spellings =
            ["tidy", "'tidy'", r#""t\x69dy""#, "\"ti\\\n  dy\"", ">-\n  tidy", "a\n  b", "'it''s'", "untidy"];
        for (at, spelling) in spellings.iter().enumerate() {
            fs::create_dir(root.path().join(format!("s{at}"))).unwrap();
            fs::write(root.path().join(format!("s{at}/{FILE}")), format!("---\nname: {spelling}\n---\ntidy")).unwrap();
        }
        let folders = |name| Vec::from_iter(called(&[root.path().into()], name).into_iter().map(|skill| skill.name));
        assert_eq!(folders("tidy"), ["s0", "s1", "s2", "s3", "s4"]);
        assert_eq!(["a b", "it's", "s7"].map(folders), [["s5"], ["s6"], ["s7"]]);
    }

    #[test]
    fn loops_and_other_files_are_passed_over_and_the_first_of_a_name_wins() {
        let root = tempfile::tempdir().unwrap();
        for (path, text) in [("p/a", "near"), ("u/a", "far"), ("u/group/b", "one\x1b[2J\n  two"), ("u/c\nd", "odd")] {
            fs::create_dir_all(root.path().join(path)).unwrap();
            fs::write(root.path().join(path).join(FILE), format!("---\ndescription: {}\n---\n.", Value::from(text)))
                .unwrap();
        }
        fs::create_dir_all(root.path().join("u/e").join(FILE)).unwrap();
        std::os::unix::fs::symlink(".", root.path().join("u/loop")).unwrap();
        let found = tidy(find(&["p", "missing", "u"].map(|name| root.path().join(name)), Naming::FrontMatter));
        let found: Vec<_> = found.iter().map(|skill| (&*skill.name, &*skill.description)).collect();
        assert_eq!(found, [("a", "near"), ("b", "one [2J two")]);
    }
}

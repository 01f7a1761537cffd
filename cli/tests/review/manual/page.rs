//! The manual's pages, read as far as their examples and links need.

use std::fs;
use std::path::{Path, PathBuf};

pub struct Page {
    pub path: PathBuf,
    /// All but the fenced blocks.
    pub prose: String,
    pub blocks: Vec<Block>,
}

pub struct Block {
    /// `FILE:LINE`.
    pub place: String,
    pub language: String,
    pub text: String,
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

pub fn all() -> Vec<Page> {
    let entries = ["", "docs"].into_iter().flat_map(|folder| fs::read_dir(repository().join(folder)).unwrap());
    let paths = entries.map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|end| end == "md")).map(Page::read).collect()
}

impl Page {
    pub fn read(path: PathBuf) -> Page {
        let text = fs::read_to_string(&path).unwrap();
        let mut page = Page { path, prose: String::new(), blocks: Vec::new() };
        let mut lines = text.lines().zip(1..);
        while let Some((line, number)) = lines.next() {
            if let Some(language) = line.trim_start().strip_prefix("```") {
                let inside = lines.by_ref().map(|(line, _)| line).take_while(|line| line.trim() != "```");
                let text = inside.flat_map(|line| [line, "\n"]).collect();
                page.blocks.push(Block { place: format!("{}:{number}", page.name()), language: language.into(), text });
            } else {
                page.prose.extend([line, "\n"]);
            }
        }
        page
    }

    pub fn name(&self) -> &str {
        self.path.file_name().unwrap().to_str().unwrap()
    }

    pub fn code_spans(&self) -> impl Iterator<Item = &str> {
        self.prose.split("\n\n").flat_map(|paragraph| paragraph.split('`').skip(1).step_by(2))
    }

    pub fn links(&self) -> impl Iterator<Item = &str> {
        let outside_code = self.prose.split("\n\n").flat_map(|paragraph| paragraph.split('`').step_by(2));
        outside_code.flat_map(|text| text.split("](").skip(1)).filter_map(|rest| Some(rest.split_once(')')?.0))
    }

    /// As GitHub makes them from the headings.
    pub fn anchors(&self) -> impl Iterator<Item = String> {
        self.prose.lines().filter(|line| line.starts_with('#')).map(|line| {
            let title = line.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
            title.chars().filter(|&letter| letter.is_alphanumeric() || "-_".contains(letter)).collect()
        })
    }
}

impl Block {
    /// Each script, and the output that is shown for it. In a `console` block, a script starts with `$ `.
    pub fn scripts(&self) -> Vec<(String, String)> {
        let mut scripts: Vec<(String, String)> = Vec::new();
        match self.language.as_str() {
            "sh" => scripts.push((self.text.clone(), String::new())),
            "console" => {
                for line in self.text.split_inclusive('\n') {
                    match (line.strip_prefix("$ "), scripts.last_mut()) {
                        (Some(command), _) => scripts.push((command.to_owned(), String::new())),
                        (None, Some((script, _))) if script.ends_with("\\\n") => script.push_str(line),
                        (None, Some((_, output))) => output.push_str(line),
                        (None, None) => panic!("{}: output before any command", self.place),
                    }
                }
            }
            _ => {}
        }
        scripts
    }
}

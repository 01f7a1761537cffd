//! What a call writes or feeds to a program, for `match.content`.

use serde_json::Value;

use super::matcher::Subject;
use super::scan::{Scan, Tested};
use crate::action::Kind;
use crate::analysis::keep;
use crate::effect::{Invocation, Stream, What};
use crate::rule::Matcher;
use crate::secrets;
use crate::text::{self, Truth, Unknown};

/// A larger file that is fed to a program counts as unknown.
const MAX_INPUT_BYTES: usize = 64 << 20;

impl<'a> Scan<'_, 'a> {
    /// The strings that a tool which is neither a shell nor a file tool is given.
    pub fn tool_content(&self) -> Vec<&'a str> {
        let mut texts = Vec::new();
        if matches!(self.action.kind, Kind::Other | Kind::Net) {
            texts.extend(self.action.urls.iter().map(String::as_str));
            strings(&self.action.args, &mut texts);
        }
        texts
    }

    /// Each text, and whether the table says that the program acts on it. Only there does an unknown part count.
    pub fn invocation_content(&mut self, invocation: &Invocation<'a>) -> Vec<(&'a str, bool)> {
        let arguments = invocation.argv[1..].iter().copied();
        let together = (invocation.argv.len() > 2).then(|| &self.line(invocation)[invocation.program().len() + 1..]);
        let mut texts: Vec<_> = arguments.chain(together).map(|text| (text, false)).collect();
        let stdin = Some(invocation.stdin).filter(|stdin| !matches!(stdin, Stream::File(_)));
        for (stream, declared) in
            stdin.map(|stdin| (stdin, false)).into_iter().chain(invocation.inputs.iter().map(|input| (*input, true)))
        {
            match stream {
                Stream::File(path) => texts.push((self.file(path), declared)),
                _ => texts.extend(stream.texts().map(|text| (text, declared))),
            }
        }
        texts
    }

    fn file(&mut self, path: &'a str) -> &'a str {
        let read = || self.context.host.read(path, MAX_INPUT_BYTES);
        self.memo
            .files
            .entry(path)
            .or_insert_with(|| read().map_or(Unknown::Any.marker(), |text| self.arena.alloc_str(&text::literal(&text))))
    }

    pub fn content(&mut self, matcher: &'a Matcher, subject: &Subject<'_, 'a>) -> Tested {
        let effect = subject.effect;
        if let What::Write(_, written) = effect.what {
            let own = self.texts(matcher, written.map(|text| (text, false)))?;
            // When the content is not spelled out, the arguments may end up in it; but not those of a download.
            let downloads = |invocation: &Invocation| {
                let effects =
                    &self.analysis.effects[invocation.effects.start as usize..invocation.effects.end as usize];
                effects.iter().take(64).any(|effect| matches!(effect.what, What::Reach(_) | What::GitRemote(_)))
            };
            if own == Truth::Yes
                || (written.is_some_and(text::is_known) && self.action.kind != Kind::Other)
                || self.invocation(effect).is_some_and(downloads)
            {
                return Ok(own);
            }
        }
        let is_write = matches!(effect.what, What::Write(..));
        let test = |this: &mut Self| match this.invocation(effect) {
            Some(invocation) if is_write && let Some(added) = invocation.passed_on() => {
                let arena = this.arena;
                let texts = added.into_iter().map(|text| keep(arena, text)).chain(invocation.stdin.texts());
                this.texts(matcher, texts.map(|text| (text, false)))
            }
            Some(invocation) => {
                let texts = this.invocation_content(invocation);
                this.texts(matcher, texts)
            }
            None => this.texts(matcher, this.tool_content().into_iter().map(|text| (text, false))),
        };
        // A write has an answer of its own, so it is remembered under another address.
        if is_write {
            self.once(&matcher.secrets, effect.invocation, test)
        } else {
            self.once(&matcher.content, effect.invocation, test)
        }
    }

    fn texts(&mut self, matcher: &'a Matcher, texts: impl IntoIterator<Item = (&'a str, bool)>) -> Tested {
        Truth::any(texts, |(text, declared)| {
            if matcher.secrets && secrets::find(text).is_some() {
                return Ok(self.credit(Truth::Yes, "gatec:secrets"));
            }
            self.regexes(&matcher.content, |regex| match regex.accepts(text) {
                false if declared && !text::is_known(text) => regex.test(text),
                accepted => accepted.into(),
            })
        })
    }
}

fn strings<'v>(value: &'v Value, found: &mut Vec<&'v str>) {
    match value {
        Value::String(text) => found.push(text),
        Value::Array(items) => items.iter().for_each(|item| strings(item, found)),
        Value::Object(fields) => fields.values().for_each(|field| strings(field, found)),
        _ => {}
    }
}

//! `gatec audit watch` on a terminal.

use std::io::{self, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use gatec_agent::audit::{Audit, Error, POLL};
use gatec_agent::printable::{line, lines};
use gatec_session::audit::machine::{Pending, Refusal, RollBack};
use gatec_session::audit::{Reason, Record, Snapshot};
use ratatui::crossterm::event::{self, KeyCode, KeyModifiers};
use ratatui::layout::{Constraint, Layout};
use ratatui::style::{Color, Stylize};
use ratatui::text::{Line, Text};
use ratatui::widgets::{Block, Borders, Paragraph, Wrap};
use ratatui::{DefaultTerminal, Frame};

use super::{editor, text};
use crate::commands::person;
use crate::exit::Failure;

const KEYS: &str = "a accept  e edit  c copy  r resume  b roll back  n now  p pause  Esc stop";
const SHOWN_AUDITS: u16 = 4;

struct View<'a> {
    audit: &'a Audit,
    snapshot: Snapshot,
    history: Vec<Record>,
    /// These three are about the remediation that is shown, and go with it.
    edited: Option<String>,
    rolls_back: bool,
    scroll: u16,
    /// What the last key did.
    said: String,
}

pub fn run(audit: &Audit) -> Result<(), Failure> {
    let (snapshot, history) = (audit.snapshot()?, audit.history(SHOWN_AUDITS.into())?);
    let mut view = View { audit, snapshot, history, edited: None, rolls_back: false, scroll: 0, said: String::new() };
    let outcome = view.follow(ratatui::try_init()?);
    ratatui::restore();
    Ok(outcome?)
}

impl View<'_> {
    fn follow(&mut self, mut terminal: DefaultTerminal) -> Result<(), Error> {
        loop {
            terminal.draw(|frame| self.draw(frame))?;
            // A key acts on what has been drawn, and not on what has come since.
            if let Some(key) = event::poll(POLL)?.then(event::read).transpose()?.and_then(|it| it.as_key_press_event())
            {
                let is_control = key.modifiers.contains(KeyModifiers::CONTROL);
                match key.code {
                    KeyCode::Esc | KeyCode::Char('q') => return Ok(()),
                    KeyCode::Char('c') if is_control => return Ok(()),
                    KeyCode::Down => self.scroll = self.scroll.saturating_add(1),
                    KeyCode::Up => self.scroll = self.scroll.saturating_sub(1),
                    KeyCode::Char(key) if !is_control => {
                        self.said =
                            self.press(key, &mut terminal).map_or_else(|it| line(&it.to_string()), String::from);
                    }
                    _ => {}
                }
            }
            self.refresh()?;
        }
    }

    fn refresh(&mut self) -> Result<(), Error> {
        let snapshot = self.audit.snapshot()?;
        if snapshot.pending != self.snapshot.pending {
            if self.edited.is_some() && snapshot.pending.is_some() {
                self.said = "A newer audit has replaced the remediation that you edited.".into();
            }
            (self.edited, self.rolls_back, self.scroll) = (None, false, 0);
        }
        if snapshot.audits != self.snapshot.audits {
            self.history = self.audit.history(SHOWN_AUDITS.into())?;
        }
        self.snapshot = snapshot;
        Ok(())
    }

    fn press(&mut self, key: char, terminal: &mut DefaultTerminal) -> Result<&'static str, Error> {
        match key {
            'a' => {
                let to = if self.rolls_back { RollBack::ToProposed } else { RollBack::No };
                self.audit
                    .accept(self.pending()?.audit_id.clone(), self.edited.clone(), to, person())
                    .map(|()| "Accepted.")
            }
            'e' => {
                let prompt = self.prompt()?;
                ratatui::try_restore()?;
                let edited = editor::edit(prompt);
                *terminal = ratatui::try_init()?;
                self.edited = Some(edited?);
                Ok("Edited. Press a to accept it.")
            }
            'c' => {
                // OSC 52, which also works over SSH.
                write!(io::stdout(), "\x1b]52;c;{}\x07", BASE64_STANDARD.encode(lines(self.prompt()?)))?;
                Ok("Copied, if this terminal lets a program set the clipboard.")
            }
            'b' => {
                self.pending()?.checkpoint.as_ref().ok_or(Refusal::NoCheckpoint)?;
                self.rolls_back = !self.rolls_back;
                Ok("")
            }
            'r' => self.audit.resume(person()).map(|()| "Resumed."),
            'p' => self.audit.pause(person()).map(|()| "Paused."),
            'n' => self.audit.request(Reason::Manual).map(|_| "An audit is asked for."),
            _ => Ok(""),
        }
    }

    fn pending(&self) -> Result<&Pending, Refusal> {
        self.snapshot.pending.as_ref().ok_or(Refusal::NothingPending)
    }

    fn prompt(&self) -> Result<&str, Refusal> {
        Ok(self.edited.as_deref().unwrap_or(&self.pending()?.prompt))
    }

    fn draw(&self, frame: &mut Frame) {
        let heights =
            [3, 0, SHOWN_AUDITS + 1, 2, 1].map(|it| if it == 0 { Constraint::Fill(1) } else { Constraint::Length(it) });
        let [head, body, history, said, keys] = Layout::vertical(heights).areas(frame.area());
        let colour = match (self.snapshot.paused, &self.snapshot.pending) {
            (Some(_), _) => Color::Red,
            (None, Some(_)) => Color::Yellow,
            (None, None) => Color::Green,
        };
        let mut standing = Text::from(text::standing(&self.snapshot).fg(colour).bold());
        standing.push_line(text::progress(&self.snapshot));
        standing.extend(self.snapshot.remediation.as_ref().map(text::remediation));
        frame.render_widget(standing, head);

        let section = |title| Block::new().borders(Borders::TOP).title(title);
        let wrapped = |text: String| Paragraph::new(text.replace('\t', "    ")).wrap(Wrap { trim: false });
        let title = if self.edited.is_some() { "Remediation, edited" } else { "Remediation" };
        frame.render_widget(wrapped(self.proposal()).scroll((self.scroll, 0)).block(section(title)), body);
        let audits = Text::from_iter(self.history.iter().rev().map(text::summary));
        frame.render_widget(Paragraph::new(audits).block(section("Audits")), history);
        frame.render_widget(wrapped(self.said.clone()).bold(), said);
        frame.render_widget(Line::from(KEYS).reversed(), keys);
    }

    /// What accepting would do comes first, so that a small window shows it.
    fn proposal(&self) -> String {
        let (Ok(pending), Ok(prompt)) = (self.pending(), self.prompt()) else { return "None waits.".into() };
        let rollback = if self.rolls_back { "The workspace will be rolled back first.\n" } else { "" };
        format!("{rollback}{}\n\n{}", lines(prompt), text::findings(pending))
    }
}

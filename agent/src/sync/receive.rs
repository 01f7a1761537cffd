//! One connection to the feed.

use std::collections::HashMap;

use gatec_fleet::audit::Decision;
use gatec_fleet::decisions::{ACKNOWLEDGE_PATH, Acknowledgement};
use gatec_fleet::events::Activation;
use gatec_fleet::exception::Exception;
use gatec_fleet::feed::{self, Abilities, Frame, FrameError, Hold, Layer, Message, Subscription};
use gatec_gate::bundle::Digest;
use reqwest::Method;

use super::client::{self, Client, Server};
use super::folder::{Refusal, Synced};
use super::report::Reporter;
use super::wire::{Parcels, Wire};
use super::{Error, Progress, Report};
use crate::audit;
use crate::log::{self, Log};

#[derive(Clone, PartialEq)]
pub(super) enum Standing {
    Current,
    Held(Hold),
    /// Which bundles were refused for good, and why.
    Refused(String),
}

pub(super) struct Feed<'a> {
    reporter: &'a Reporter<'a>,
    report: Report<'a>,
    client: Client<'a>,
    wire: Wire,
    received: Parcels,
    active: Option<Synced>,
    /// The server's, which wait here while there is no stack.
    exceptions: Vec<Exception>,
    /// The layers of the server's last stack that are not active. It believes that they are, and does not send them again.
    refused: Vec<(Layer, Refusal)>,
    decisions: Vec<Decision>,
    standing: Option<Standing>,
    /// The server has said that it gives an older policy than its files hold.
    pub is_stale: bool,
}

impl<'a> Feed<'a> {
    pub async fn open(reporter: &'a Reporter<'a>, server: &'a Server, report: Report<'a>) -> Result<Feed<'a>, Error> {
        let (client, active) = (server.client()?, reporter.folder.intact());
        reporter.run(active.as_ref());
        let (layers, exceptions) = active.clone().map(|synced| (synced.layers, synced.exceptions)).unzip();
        let subscription = Subscription { abilities: Abilities::of_this_version(), active: layers };
        let response = client::send(client.request(Method::POST, feed::PATH)?.json(&subscription)).await?;
        let (received, refused, decisions, standing, is_stale) = Default::default();
        let exceptions = exceptions.unwrap_or_default();
        Ok(Feed {
            reporter,
            report,
            client,
            wire: Wire::new(response),
            received,
            active,
            exceptions,
            refused,
            decisions,
            standing,
            is_stale,
        })
    }

    /// Carries out what arrives, until the server says where that leaves us. What a new connection might put right is
    /// an error, once all else is done.
    pub async fn standing(&mut self) -> Result<Standing, Error> {
        let hold = loop {
            let Frame { message, payload } = self.wire.frame().await?;
            match message {
                Message::Bundle { digest } => self.received.add(digest, payload),
                // If it fails, the bundle has not arrived, and a new connection brings it whole.
                Message::Delta { base, layer } => drop(self.reporter.folder.patch(&base, &layer, &payload)),
                Message::Stack { layers } => self.take_stack(&layers)?,
                Message::Exceptions => self.take_exceptions(&payload)?,
                Message::Decision { decision } => self.decisions.push(decision),
                Message::Stale { reason } => {
                    self.is_stale = true;
                    (self.report)(Progress::Stale(&reason));
                }
                Message::Current => break None,
                Message::Hold(hold) => break Some(hold),
                Message::Unknown => {}
            }
        };
        let refusal = self.refusal();
        let standing = refusal.clone().map(Standing::Refused).or(hold.clone().map(Standing::Held));
        let standing = standing.unwrap_or(Standing::Current);
        let is_news = self.standing.replace(standing.clone()).as_ref() != Some(&standing);
        self.reporter.hear(hold.as_ref().map(|hold| hold.reason.as_str()), refusal.as_deref(), is_news);
        let mut decided = Ok(());
        for decision in std::mem::take(&mut self.decisions) {
            decided = self.decide(decision).await.and(decided);
        }
        match refusal.filter(|_| self.refused.iter().any(|(_, refusal)| !refusal.is_final)) {
            Some(reason) => Err(Error::BadBundle(reason)),
            None => decided.map(|()| standing),
        }
    }

    /// Whether something else has changed the folder. A new connection puts it right.
    pub fn has_drifted(&self) -> bool {
        self.reporter.folder.intact() != self.active
    }

    fn take_stack(&mut self, wanted: &[Layer]) -> Result<(), Error> {
        let mut refusals = self.activate(wanted)?;
        refusals.iter_mut().for_each(|(parcel, refusal)| {
            self.refused.iter().filter(|(old, _)| old.parcel() == *parcel).for_each(|(_, old)| *refusal = old.clone());
        });
        let refused = |layer: &Layer| Some((layer.clone(), refusals.get(&layer.parcel())?.clone()));
        self.refused = wanted.iter().filter_map(refused).collect();
        Ok(())
    }

    fn take_exceptions(&mut self, json: &[u8]) -> Result<(), Error> {
        let exceptions: Vec<Exception> = serde_json::from_slice(json).map_err(FrameError::Malformed)?;
        if exceptions != self.exceptions {
            self.exceptions = exceptions;
            if let Some(active) = self.active.clone()
                && !self.activate(&active.layers)?.is_empty()
            {
                // The server believes that they are here, and sends them only on a new connection.
                return Err(Error::BadBundle("an active bundle is damaged, and will be fetched again".into()));
            }
            (self.report)(Progress::Exceptions(&self.exceptions));
        }
        Ok(())
    }

    fn activate(&mut self, wanted: &[Layer]) -> Result<HashMap<Digest, Refusal>, Error> {
        let Reporter { home, folder, .. } = self.reporter;
        self.reporter.count();
        let (active, refusals) =
            folder.activate(wanted, &std::mem::take(&mut self.received).by_digest, &self.exceptions)?;
        self.reporter.run(active.as_ref());
        let before = std::mem::replace(&mut self.active, active).map(|synced| synced.layers);
        if let Some(Synced { layers, .. }) = self.active.as_ref().filter(|now| before.as_ref() != Some(&now.layers)) {
            (self.report)(Progress::Activated(layers));
            let mut event = log::event(&Activation { layers: layers.clone() });
            if let [only] = &layers[..] {
                event.bundle = Some(only.digest.to_string());
            }
            Log::new(home).append(&[event]).map_err(Error::at(home.events()))?;
        }
        Ok(refusals)
    }

    fn refusal(&self) -> Option<String> {
        let ((layer, Refusal { reason, .. }), others) = self.refused.split_first()?;
        let more = if others.is_empty() { String::new() } else { format!(" (and of {} more)", others.len()) };
        let outcome = if self.active.is_some() { "that layer stays as it was" } else { "there is no policy yet" };
        Some(format!("the bundle of {}{more} was refused, and {outcome}: {reason}", layer.name))
    }

    /// Applying a decision again does nothing, so a crash before the acknowledgement does no harm.
    async fn decide(&self, decision: Decision) -> Result<(), Error> {
        let (home, copy) = (self.reporter.home.clone(), decision.clone());
        let applied = tokio::task::spawn_blocking(move || audit::apply(&home, &copy)).await;
        let applied = applied.unwrap_or_else(|fault| Err(fault.into())).map_err(Error::Decision)?;
        (self.report)(Progress::Decided(&decision, &applied));
        let request = self.client.request(Method::POST, ACKNOWLEDGE_PATH)?;
        client::send(request.json(&Acknowledgement { id: decision.id })).await.map(drop)
    }
}

#[cfg(test)]
mod tests {
    use std::io::{self, Read, Write};
    use std::net::TcpListener;
    use std::{fs, thread};

    use gatec_fleet::packed;
    use gatec_fleet::signing::Pins;
    use gatec_gate::bundle::Bundle;
    use gatec_gate::rule::Mode;

    use super::*;
    use crate::home::Home;
    use crate::sync::{Token, once};

    /// It answers every request with `body`.
    fn serve(body: Vec<u8>) -> Server {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let head = format!("HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: {}\r\n\r\n", body.len());
        let answer = [head.into_bytes(), body].concat();
        thread::spawn(move || {
            for stream in listener.incoming() {
                let (mut stream, answer) = (stream.unwrap(), answer.clone());
                thread::spawn(move || -> io::Result<u64> {
                    stream.read_exact(&mut [0])?;
                    stream.write_all(&answer)?;
                    io::copy(&mut stream, &mut io::sink())
                });
            }
        });
        Server::new(&url, Token::Fixed("t".into()), None, false).unwrap()
    }

    #[test]
    fn messages_that_never_come_to_a_standing_end_the_connection() {
        let padding = format!("{{\"type\":\"later\"{}}}\n", " ".repeat(1 << 19));
        let (server, root) = (serve(padding.repeat(33).into()), tempfile::tempdir().unwrap());
        let outcome = once(&Home::new(root.path()), Pins::default(), &server, &|_| {});
        assert!(matches!(outcome, Err(Error::Feed(FrameError::Endless(_)))), "{outcome:?}");
    }

    #[test]
    fn damage_that_an_exception_uncovers_ends_the_connection() {
        let text = "commitments: [{id: a, statement: s, match: {run: [a]}}]";
        let bundle = Bundle::from_bytes(gatec_compiler::compile_text("a", text).unwrap().bytes).unwrap();
        let digest = bundle.digest();
        let layers = vec![Layer { name: "cluster/a".into(), digest, edition: None, mode: Mode::Enforce }];
        let exceptions = r#"[{"name":"n/e","commitments":["a"],"layers":["cluster/"],"expires":"2999-01-01T00:00:00Z","reason":"r"}]"#;
        let frames = [
            (Message::Bundle { digest }, packed::pack(bundle.as_bytes()).unwrap()),
            (Message::Stack { layers }, Vec::new()),
            (Message::Exceptions, exceptions.as_bytes().to_vec()),
            (Message::Current, Vec::new()),
        ];
        let server = serve(frames.map(|(message, payload)| [message.line(payload.len()), payload].concat()).concat());
        let root = tempfile::tempdir().unwrap();
        let home = Home::new(root.path());
        let outcome = once(&home, Pins::default(), &server, &|progress| {
            if matches!(progress, Progress::Activated(_)) {
                fs::remove_file(home.synced().join(format!("{digest}.bundle"))).unwrap();
            }
        });
        assert!(matches!(outcome, Err(Error::BadBundle(_))), "{outcome:?}");
    }
}

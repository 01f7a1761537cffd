//! One connection to the feed.

use std::collections::{HashMap, VecDeque};

use gatec_fleet::events::Activation;
use gatec_fleet::feed::{self, Abilities, Decoder, Frame, Hold, Layer, Message, Subscription};
use gatec_fleet::signing::Pins;
use gatec_gate::bundle::Digest;
use reqwest::{Method, Response};

use super::client::{self, Server};
use super::folder::Folder;
use super::{Error, Progress, Report};
use crate::home::Home;
use crate::log::{self, Log};

pub(super) struct Feed<'a> {
    home: &'a Home,
    folder: Folder<'a>,
    report: Report<'a>,
    response: Response,
    decoder: Decoder,
    frames: VecDeque<Frame>,
    received: HashMap<Digest, Vec<u8>>,
    /// What the server believes is active here.
    active: Option<Vec<Layer>>,
    /// The server has said that it gives an older policy than its files hold.
    pub is_stale: bool,
}

impl<'a> Feed<'a> {
    pub async fn open(home: &'a Home, pins: Pins<'a>, server: &Server, report: Report<'a>) -> Result<Feed<'a>, Error> {
        let folder = Folder::of(home, pins);
        let subscription = Subscription { abilities: Abilities::of_this_version(), active: folder.intact() };
        let response = client::send(server.client()?.request(Method::POST, feed::PATH)?.json(&subscription)).await?;
        let (decoder, frames, received) = Default::default();
        Ok(Feed {
            home,
            folder,
            report,
            response,
            decoder,
            frames,
            received,
            active: subscription.active,
            is_stale: false,
        })
    }

    /// Activates what arrives, until the server says where that leaves us: current, or held.
    pub async fn standing(&mut self) -> Result<Option<Hold>, Error> {
        loop {
            let Frame { message, payload } = self.frame().await?;
            match message {
                Message::Bundle { digest } => drop(self.received.insert(digest, payload)),
                Message::Stack { layers } => self.activate(layers)?,
                Message::Stale { reason } => {
                    self.is_stale = true;
                    (self.report)(Progress::Stale(&reason));
                }
                Message::Current => return Ok(None),
                Message::Hold(hold) => return Ok(Some(hold)),
                Message::Unknown => {}
            }
        }
    }

    /// Whether something else has changed the folder. A new connection puts it right.
    pub fn has_drifted(&self) -> bool {
        self.folder.intact() != self.active
    }

    async fn frame(&mut self) -> Result<Frame, Error> {
        loop {
            if let Some(frame) = self.frames.pop_front() {
                return Ok(frame);
            }
            let chunk = self.response.chunk().await?.ok_or(Error::Closed)?;
            let mut rest = &chunk[..];
            while let Some(frame) = self.decoder.next(&mut rest)? {
                self.frames.push_back(frame);
            }
        }
    }

    fn activate(&mut self, layers: Vec<Layer>) -> Result<(), Error> {
        self.folder.activate(&layers, &std::mem::take(&mut self.received))?;
        (self.report)(Progress::Activated(&layers));
        let mut event = log::event(&Activation { layers: layers.clone() });
        if let [only] = &layers[..] {
            event.bundle = Some(only.digest.to_string());
        }
        self.active = Some(layers);
        Log::new(self.home).append(&[event]).map_err(Error::at(self.home.events()))
    }
}

//! Reading the collector's events, and its list of agents.

use std::time::Duration;

use gatec_fleet::agents;
use gatec_fleet::events::{self, MAX_BATCH_BYTES, Page, Query};
use gatec_gate::event::Event;
use reqwest::Method;

use super::client::{self, Server};
use super::run::runtime;
use super::{Error, Progress, Report};

const PAUSE: Duration = Duration::from_secs(1);

/// Each is fetched as it is consumed. `query.limit` is the size of a page.
pub fn pages(server: &Server, query: Query) -> Result<impl Iterator<Item = Result<Page, Error>>, Error> {
    let (runtime, client) = (runtime()?, server.client()?);
    let fetch = move |query: &Query| -> Result<Page, Error> {
        let request = client.request(Method::GET, events::PATH)?.query(query);
        runtime.block_on(async { client::json(client::send(request).await?).await })
    };
    let mut next = Some(query);
    Ok(std::iter::from_fn(move || {
        let query = next.take()?;
        Some(
            fetch(&query)
                .inspect(|page| next = page.next.clone().map(|cursor| Query { cursor: Some(cursor), ..query })),
        )
    }))
}

/// The events of all [`pages`].
pub fn events(server: &Server, query: Query) -> Result<impl Iterator<Item = Result<Event, Error>>, Error> {
    Ok(pages(server, query)?.flat_map(|page| match page {
        Ok(page) => page.events.into_iter().map(Ok).collect(),
        Err(error) => vec![Err(error)],
    }))
}

/// Every page of the controller's list of agents, as one.
pub fn agents(server: &Server, mut query: agents::Query) -> Result<agents::Page, Error> {
    let (runtime, client, mut all) = (runtime()?, server.client()?, Vec::new());
    loop {
        let request = client.request(Method::GET, agents::PATH)?.query(&query);
        let page: agents::Page = runtime.block_on(async { client::json(client::send(request).await?).await })?;
        all.extend(page.agents);
        if page.next.is_none() {
            return Ok(agents::Page { agents: all, ..page });
        }
        query.cursor = page.next;
    }
}

/// Hands over events as they arrive, from a page's `live`, until the reader is refused or `take` fails.
/// After an outage it goes on where it was.
pub fn tail<E: From<Error>>(
    server: &Server,
    query: &Query,
    live: String,
    report: Report,
    mut take: impl FnMut(Vec<Event>) -> Result<(), E>,
) -> Result<std::convert::Infallible, E> {
    let (runtime, mut stream) = (runtime()?, Stream { last_id: live, ..Stream::default() });
    let mut is_down = false;
    loop {
        match runtime.block_on(stream.next(server, query)) {
            Ok(events) => {
                is_down = false;
                take(events)?;
            }
            Err(error) if error.may_pass() => {
                if !std::mem::replace(&mut is_down, true) {
                    report(Progress::Failed(&error));
                }
                stream = Stream { last_id: stream.last_id, ..Stream::default() };
                std::thread::sleep(PAUSE);
            }
            Err(error) => return Err(error.into()),
        }
    }
}

/// Server-sent events, as the collector writes them.
#[derive(Default)]
struct Stream {
    response: Option<reqwest::Response>,
    unread: Vec<u8>,
    last_id: String,
    has_ended: bool,
}

impl Stream {
    async fn next(&mut self, server: &Server, query: &Query) -> Result<Vec<Event>, Error> {
        // Its token may have been renewed. If the right is gone, the next request is told so.
        if self.has_ended {
            *self = Stream { last_id: std::mem::take(&mut self.last_id), ..Stream::default() };
        }
        let response = match &mut self.response {
            Some(response) => response,
            none => {
                let request = server.client()?.request(Method::GET, events::STREAM_PATH)?.query(query);
                none.insert(client::send(request.header("last-event-id", &self.last_id)).await?)
            }
        };
        let chunk = response.chunk().await?.ok_or_else(|| Error::Network("the server closed the stream".into()))?;
        self.absorb(&chunk)
    }

    /// A message counts only once it is whole, so that a cut in the middle of one loses nothing.
    fn absorb(&mut self, chunk: &[u8]) -> Result<Vec<Event>, Error> {
        self.unread.extend(chunk);
        let whole = self.unread.windows(2).rposition(|pair| pair == b"\n\n").map_or(0, |at| at + 2);
        if self.unread.len() - whole > MAX_BATCH_BYTES {
            return Err(Error::Network(format!("a message of the stream is over {MAX_BATCH_BYTES} bytes")));
        }
        let mut events = Vec::new();
        for message in String::from_utf8_lossy(self.unread.drain(..whole).as_slice()).split("\n\n") {
            let field = |name| message.lines().find_map(|line| line.strip_prefix(name)).map(str::trim_start);
            match (field("event:"), field("data:")) {
                (Some("end"), _) => self.has_ended = true,
                (None, Some(data)) => events.extend(serde_json::from_str::<Event>(data)),
                _ => {}
            }
            if let Some(id) = field("id:") {
                self.last_id = id.to_owned();
            }
        }
        Ok(events)
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::io::{BufRead, BufReader, Write};
    use std::net::TcpListener;

    use super::*;
    use crate::sync::Token;

    #[test]
    fn a_stream_cut_anywhere_has_moved_past_just_the_events_that_it_gave() {
        let message = |id| {
            format!("id: {id}\ndata: {{\"v\":1,\"id\":\"é\",\"type\":\"t\",\"time\":\"2027-01-01T00:00:00Z\"}}\n\n")
        };
        let text = format!(":\n\n{}{}event: end\ndata: {{\"error\":\"no right\"}}\n\n", message(1), message(2));
        for cut in 0..text.len() {
            let mut stream = Stream { last_id: "0".into(), ..Stream::default() };
            let first = stream.absorb(&text.as_bytes()[..cut]).unwrap().len();
            assert_eq!(stream.last_id, first.to_string());
            assert_eq!(first + stream.absorb(&text.as_bytes()[cut..]).unwrap().len(), 2);
            assert!(stream.has_ended);
        }
    }

    #[test]
    fn a_stream_that_outlives_its_token_goes_on_with_the_next() {
        let (socket, file) = (TcpListener::bind("127.0.0.1:0").unwrap(), tempfile::NamedTempFile::new().unwrap());
        let (url, path) = (format!("http://{}", socket.local_addr().unwrap()), file.path().to_owned());
        fs::write(&path, "first").unwrap();
        let server = Server::new(&url, Token::File(path.clone()), None, false).unwrap();
        let answers =
            ["200 OK\r\n\r\nid: 7\n\nevent: end\ndata: {}\n\n", "403 Forbidden\r\n\r\n{\"error\":\"no right\"}"];
        let collector = std::thread::spawn(move || {
            answers.map(|answer| {
                let (mut stream, _) = socket.accept().unwrap();
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
                fs::write(&path, "second").unwrap();
                write!(stream, "HTTP/1.1 {answer}").unwrap();
                head.join("\n")
            })
        });
        let report = |_: Progress| {};
        let outcome: Result<_, Error> = tail(&server, &Query::default(), "0".into(), &report, |_| Ok(()));
        assert_eq!(outcome.unwrap_err().to_string(), "the server answered 403 Forbidden: no right");
        let [_, again] = collector.join().unwrap();
        assert!(again.contains("Bearer second") && again.contains("last-event-id: 7"), "{again}");
    }
}

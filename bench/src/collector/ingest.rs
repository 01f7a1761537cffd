//! Seconds for each durable event: through HTTP, as bare inserts into the same schema, and as Kubernetes objects.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use futures_util::{StreamExt, TryStreamExt, stream};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::database::{Database, Engine, Row};
use super::{Collector, TOKEN, sample};
use crate::Bench;
use crate::fleet::cluster::Api;
use crate::report::{self, Target};
use crate::timing::{race, seconds};

/// As `gatec sync` sends them.
const BATCH: usize = 500;
/// For the collector and the API server alike.
const SENDERS: usize = 8;

pub fn run(bench: &Bench) -> Result<()> {
    report::heading("Durable ingest: time for each event, in batches of 500");
    let (events, objects, budget) = if bench.args.quick { (SENDERS * BATCH, 40, 0) } else { (40_000, 800, 15) };
    let (api, runtime) = (Api::connect()?, tokio::runtime::Builder::new_current_thread().enable_all().build()?);
    for engine in [Engine::Sqlite, Engine::Postgres] {
        let (ours, mut bare) = (Database::create(bench, engine)?, Database::create(bench, engine)?);
        let collector = Collector::start(bench, &ours.location)?;
        let [mut for_many, mut for_one, mut for_bare, mut for_cluster] =
            [0, 1, 2, 3].map(|rival| sample::stream(&bench.commands, bench.args.seed * 4 + rival));
        let [many, one, inserts, creates] = race(
            Duration::from_secs(budget),
            [
                &mut || deliver(&collector, &Vec::from_iter(for_many.by_ref().take(events)), SENDERS),
                &mut || deliver(&collector, &Vec::from_iter(for_one.by_ref().take(events / 4)), 1),
                &mut || {
                    // As many as the collector gets, so that both tables grow alike.
                    let rows = Vec::from_iter(for_bare.by_ref().take(events + events / 4).map(row));
                    Ok(seconds(|| bare.insert(&rows, BATCH))? / rows.len() as f64)
                },
                &mut || runtime.block_on(create(&api, &Vec::from_iter(for_cluster.by_ref().take(objects)))),
            ],
        )?;
        let name = engine.name();
        let peers = [("bare inserts", inserts, Target::Within(2.0)), ("ConfigMaps", creates, Target::Faster(100.0))];
        report::compare_all(&format!("{name}, {SENDERS} senders"), many, &peers);
        report::compare(&format!("{name}, one sender"), one, "bare inserts", inserts, Target::None);
        report::alone(
            &format!("{name}, the collector's peak memory"),
            report::size(collector.process.memory("VmHWM")?),
        );
    }
    Ok(())
}

fn deliver(collector: &Collector, events: &[Value], senders: usize) -> Result<f64> {
    let batches =
        Vec::from_iter(events.chunks(BATCH).map(|batch| String::from_iter(batch.iter().map(|it| format!("{it}\n")))));
    let send = |batch: &String| {
        let request = collector.client.post(format!("{}/api/v1/events", collector.url)).bearer_auth(TOKEN);
        let receipt: Value = request.body(batch.clone()).send()?.json()?;
        ensure!(receipt["stored"] == BATCH, "the collector answered {receipt}");
        Ok(())
    };
    Ok(in_parallel(&batches, senders, send)? / events.len() as f64)
}

/// With the fields that the collector would add.
fn row(mut event: Value) -> Row {
    let now = Timestamp::now();
    (event["received"], event["sender"]) = (json!(now), json!({"user": "shared-token"}));
    let [id, session, commitment, outcome] =
        ["id", "session", "commitmentId", "outcome"].map(|key| event[key].as_str().unwrap_or_default().to_owned());
    Row { id, time: now.as_microsecond(), session, commitment, outcome, body: event.to_string() }
}

/// Returns the seconds that it took.
fn in_parallel<T: Sync>(items: &[T], threads: usize, each: impl Fn(&T) -> Result<()> + Sync) -> Result<f64> {
    seconds(|| {
        std::thread::scope(|scope| {
            let shares = items.chunks(items.len().div_ceil(threads));
            let threads = Vec::from_iter(shares.map(|share| scope.spawn(|| share.iter().try_for_each(&each))));
            threads.into_iter().try_for_each(|thread| thread.join().expect("a sender does not panic"))
        })
    })
}

/// As ConfigMaps, the kind that the API server has least to do for.
async fn create(api: &Api, events: &[Value]) -> Result<f64> {
    let object = |event: &Value| json!({"metadata": {"name": event["id"]}, "data": {"event": event.to_string()}});
    let (objects, start) = (Vec::from_iter(events.iter().map(object)), Instant::now());
    let creates = stream::iter(&objects).map(|object| api.create("/api/v1/namespaces/default/configmaps", object));
    creates.buffer_unordered(SENDERS).try_for_each(async |_| Ok(())).await?;
    Ok(start.elapsed().as_secs_f64() / events.len() as f64)
}

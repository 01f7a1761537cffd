//! The feed beside direct watches of the API server, and what a fleet costs the controller, the API server and a pod.

mod clients;
pub mod cluster;

use std::io::Write;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use gatec_fleet::feed::Layer;
use gatec_fleet::packed;
use gatec_gate::bundle::{Bundle, Digest};
use gatec_gate::rule::Mode;
use serde_json::{Value, json};
use tokio::time::{sleep, sleep_until};

use self::clients::{Crowd, Door, each, unpack};
use self::cluster::{Api, Controller, NAMESPACE, Process, kubectl};
use crate::Bench;
use crate::report::{self, MIB, Target, count, size};
use crate::rules::Kind;
use crate::timing::{median, seconds};

const RULES: usize = 1000;
const GROUP: &str = "/apis/gatec.dev/v1alpha1";
const PODS: &str = "/api/v1/namespaces/default/pods";
/// No set refers to the RuleBundles here.
const WATCHED: &str = "/apis/gatec.dev/v1alpha1/namespaces/default/rulebundles";
/// Each window of the API server's load. It holds several renewals of the leader's lease.
const WINDOW: Duration = Duration::from_secs(12);

pub fn run(bench: &Bench) -> Result<()> {
    #[expect(deprecated, reason = "it is the provider that gatec has")]
    rustls::crypto::ring::default_provider().install_default().ok();
    allow_many_connections();
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(measure(bench))
}

fn allow_many_connections() {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: both calls only use the struct that they are given.
    unsafe {
        libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit);
        libc::setrlimit(libc::RLIMIT_NOFILE, &libc::rlimit { rlim_cur: limit.rlim_max, ..limit });
    }
}

async fn measure(bench: &Bench) -> Result<()> {
    let (pods, rules, rounds) = if bench.args.quick { (50, 100, 1) } else { (1000, RULES, 3) };
    let (api, controller) = (Api::connect()?, Controller::start(bench)?);
    let (door, mut policy) = (Door::new(&controller)?, Policy::new(rules, bench.args.seed)?);
    let pod = |number| {
        let spec = json!({"schedulerName": "none", "containers": [{"name": "agent", "image": "none"}]});
        json!({"metadata": {"name": format!("agent-{number}")}, "spec": spec})
    };
    each(0..=pods, async |number| api.create(PODS, &pod(number)).await).await?;
    policy.serve(&api).await?;
    kubectl("wait --for condition=Ready clustercommitmentset/bench")?;
    let tokens = mint(&api, 0..pods).await?;
    let sync = start_sync(bench, &controller, &mint(&api, pods..pods + 1).await?[0])?;
    activated(bench, policy.digest).await?;
    report::heading("Fleet");

    let (mut feed, mut watches, mut rates) = (Crowd::new(), Crowd::new(), Vec::new());
    for size in [pods / 10, pods] {
        feed.follow(&door, tokens[feed.size()..size].iter(), &policy.layer()).await?;
        door.report(tokens[..size].iter(), &policy.layer()).await?;
        rates.push((size, steady_load(&api, &door, size, &policy.layer()).await?));
    }
    ensure!(door.current().await? == pods as u64 + 1, "the controller does not count every agent as current");

    watches.watch(&api, WATCHED, pods).await?;
    // Both crowds first get the same whole bundles. The first few take several times as long on either side, while TCP's
    // windows open and this process faults in a buffer for each client.
    for _ in 0..rounds {
        policy.change(usize::MAX)?;
        policy.serve(&api).await?;
        feed.receive(policy.digest).await?;
        api.create(WATCHED, &policy.rule_bundle()).await?;
        watches.receive(policy.digest).await?;
    }
    activated(bench, policy.digest).await?;
    let (rules, agents) = (count(rules), count(pods));
    for (change, edited, unpacks, rounds, target) in [
        ("One edit", 1, false, rounds, Target::Faster(2.0)),
        ("An edit of every rule", usize::MAX, false, rounds, Target::None),
        ("One edit, with all of both sides unpacking on this machine,", 1, true, 1, Target::None),
    ] {
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        for _ in 0..rounds {
            let base = unpacks.then_some(unpack(&policy.packed, None)?.as_bytes().into());
            [&feed, &watches].iter().for_each(|crowd| crowd.set_unpacking(base.clone()));
            policy.change(edited)?;
            let (one_activation, start) = (seconds(|| activate(bench, &policy.packed))?, Instant::now());
            policy.serve(&api).await?;
            feed.receive(policy.digest).await?;
            let simulated = start.elapsed().as_secs_f64() + if unpacks { 0.0 } else { one_activation };
            activated(bench, policy.digest).await?;
            ours.push(simulated.max(start.elapsed().as_secs_f64()));

            let (object, start) = (policy.rule_bundle(), Instant::now());
            api.create(WATCHED, &object).await?;
            watches.receive(policy.digest).await?;
            theirs.push(start.elapsed().as_secs_f64());
        }
        let bundle = size(policy.packed.len() as f64);
        let measure =
            format!("{change} in {rules} rules ({bundle}): active on {agents} agents, or received by as many watches");
        report::compare(&measure, median(&mut ours), "API watches", median(&mut theirs), target);
    }
    drop(watches);

    let [(few, with_few), (many, with_many)] = rates[..] else { unreachable!("two sizes were tried") };
    // One request more is a window that began just before a renewal.
    let verdict = report::verdict(with_many <= with_few + 2.0 / WINDOW.as_secs_f64(), "no more");
    let (few, many) = (count(few), count(many));
    println!(
        "| API requests a second, as {many} pods renew their tokens | {with_many:.2} | {few} pods {with_few:.2} | | {verdict} |"
    );

    // Pods take long to make, so each opens ten feeds.
    feed.set_unpacking(None);
    feed.follow(&door, tokens.iter().cycle().take(9 * pods), &policy.layer()).await?;
    let connected = format!("{} connected agents", count(feed.size()));
    report::alone(&format!("The controller with {connected}"), size(controller.process.memory("VmRSS")?));
    policy.change(1)?;
    let start = Instant::now();
    policy.serve(&api).await?;
    feed.receive(policy.digest).await?;
    report::alone(&format!("One edit, to {connected}"), report::time(start.elapsed().as_secs_f64()));
    door.report(tokens.iter().cycle().take(feed.size()), &policy.layer()).await?;
    report::under(
        "The controller's peak, through that change and its reports",
        controller.process.memory("VmHWM")?,
        512.0 * MIB,
        size,
    );

    activated(bench, policy.digest).await?;
    sleep(Duration::from_secs(3)).await;
    report::under("An idle sidecar, after all these changes", sync.memory("VmRSS")?, 15.0 * MIB, size);
    Ok(())
}

/// The controller's requests a second, while every agent does all that it does in an hour: it gets a new token, opens
/// its feed anew, and reports. Making the tokens is the kubelet's work, and is not counted.
async fn steady_load(api: &Api, door: &Door, pods: usize, layer: &Layer) -> Result<f64> {
    let tokens = mint(api, 0..pods).await?;
    // The set's status first takes in the agents that have just come.
    let current = || kubectl("get clustercommitmentset/bench -o jsonpath={.status.pods.current}");
    let deadline = Instant::now() + Duration::from_secs(60);
    while current()? != (pods + 1).to_string() {
        ensure!(Instant::now() < deadline, "the set's status does not count {pods} pods");
        sleep(Duration::from_millis(500)).await;
    }
    let (start, before) = (Instant::now(), api.controller_requests().await?);
    Crowd::new().follow(door, tokens.iter(), layer).await?;
    door.report(tokens.iter(), layer).await?;
    sleep_until((start + WINDOW).into()).await;
    let elapsed = start.elapsed().as_secs_f64();
    Ok((api.controller_requests().await? - before) / elapsed)
}

async fn mint(api: &Api, pods: std::ops::Range<usize>) -> Result<Vec<String>> {
    let mint = async |number| {
        let pod = json!({"apiVersion": "v1", "kind": "Pod", "name": format!("agent-{number}")});
        let request = json!({"spec": {"audiences": [gatec_fleet::AUDIENCE], "boundObjectRef": pod}});
        let answer = api.create("/api/v1/namespaces/default/serviceaccounts/default/token", &request).await?;
        Ok(answer["status"]["token"].as_str().context("no token")?.to_owned())
    };
    each(pods, mint).await
}

/// One real agent among the simulated ones.
fn start_sync(bench: &Bench, controller: &Controller, token: &str) -> Result<Process> {
    let mut sync = bench.command(&bench.args.gatec);
    sync.args(["sync", "--server", &controller.url, "--ca-file"]).arg(&controller.certificate);
    sync.arg("--socket")
        .arg(bench.path("sidecar.sock"))
        .env("GATEC_TOKEN", token)
        .env("GATEC_HOME", bench.path("sidecar"));
    Process::start(&mut sync, bench.path("sync.log"))
}

async fn activated(bench: &Bench, digest: Digest) -> Result<()> {
    let (stack, deadline) = (bench.path("sidecar/synced/stack.json"), Instant::now() + Duration::from_secs(60));
    while !std::fs::read_to_string(&stack).is_ok_and(|stack| stack.contains(&digest.to_string())) {
        ensure!(Instant::now() < deadline, "no activation: {}", std::fs::read_to_string(bench.path("sync.log"))?);
        sleep(Duration::from_millis(2)).await;
    }
    Ok(())
}

/// What the last agent has left to do once it has the bytes: the bundle and the stack, each to the disk with its folder.
fn activate(bench: &Bench, packed: &[u8]) -> Result<()> {
    for bytes in [unpack(packed, None)?.as_bytes(), b"{}"] {
        let mut file = tempfile::tempfile_in(bench.path(""))?;
        file.write_all(bytes).and_then(|()| file.sync_data())?;
        std::fs::File::open(bench.path(""))?.sync_all()?;
    }
    Ok(())
}

/// A bundle from CI, so that both sides deliver the same one and neither compiles.
struct Policy {
    patterns: Vec<String>,
    digest: Digest,
    packed: Vec<u8>,
}

impl Policy {
    fn new(rules: usize, seed: u64) -> Result<Policy> {
        let mut policy =
            Policy { patterns: Kind::Regex.patterns(rules, seed), digest: Digest([0; 32]), packed: Vec::new() };
        policy.change(0).map(|()| policy)
    }

    fn change(&mut self, rules: usize) -> Result<()> {
        self.patterns.iter_mut().take(rules).for_each(|pattern| *pattern += "x");
        let bundle =
            Bundle::from_bytes(gatec_compiler::compile_text("bench", &Kind::Regex.policy(&self.patterns))?.bytes)?;
        (self.digest, self.packed) = (bundle.digest(), packed::pack(bundle.as_bytes())?);
        Ok(())
    }

    fn layer(&self) -> Layer {
        Layer { name: "cluster/bench".into(), digest: self.digest, edition: None, mode: Mode::Enforce }
    }

    fn rule_bundle(&self) -> Value {
        let data = String::from_iter(packed::cut(&self.packed, self.packed.len()).map(|(_, _, data)| data));
        let spec = json!({"digest": self.digest, "part": 1, "parts": 1, "data": data});
        object("RuleBundle", &format!("{}-1", self.digest), spec)
    }

    /// Two writes, where a watch needs one.
    async fn serve(&self, api: &Api) -> Result<()> {
        api.create(&format!("{GROUP}/namespaces/{NAMESPACE}/rulebundles"), &self.rule_bundle()).await?;
        let set = object("ClusterCommitmentSet", "bench", json!({"bundleRef": self.digest}));
        api.apply(&format!("{GROUP}/clustercommitmentsets/bench"), &set).await.map(drop)
    }
}

fn object(kind: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": "gatec.dev/v1alpha1", "kind": kind, "metadata": {"name": name}, "spec": spec})
}

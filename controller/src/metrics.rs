//! The Prometheus registries. No label holds the name of a set, a namespace or a pod.

use std::sync::{LazyLock, Mutex};

use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use prometheus_client::encoding::text::{encode_eof, encode_registry};
use prometheus_client::registry::{Metric, Registry};

use crate::lock;

/// How much the metrics show.
#[derive(Clone, Copy, Debug)]
pub enum Detail {
    Anonymous,
    /// Also the series that name commitments, which tenants have written.
    Named,
}

/// For each [`Detail`], what it adds to the one before.
static REGISTRIES: LazyLock<Mutex<[Registry; 2]>> =
    LazyLock::new(|| Mutex::new([(); 2].map(|()| Registry::with_prefix("gatec"))));

/// Call it once for each name. A counter's name gains `_total`.
pub fn register<M: Metric + Clone>(name: &str, help: &str, metric: M) -> M {
    register_at(Detail::Anonymous, name, help, metric)
}

pub fn register_at<M: Metric + Clone>(detail: Detail, name: &str, help: &str, metric: M) -> M {
    lock(&REGISTRIES)[detail as usize].register(name, help, metric.clone());
    metric
}

pub fn serve(detail: Detail) -> impl IntoResponse {
    let mut text = String::new();
    let written = lock(&REGISTRIES)[..=detail as usize].iter().try_for_each(|it| encode_registry(&mut text, it));
    written.and_then(|()| encode_eof(&mut text)).expect("a string takes any text");
    ([(CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], text)
}

//! The one Prometheus registry. It can be served without a token, so no label holds the name of a set, a namespace or a pod.

use std::sync::{LazyLock, PoisonError, RwLock};

use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use prometheus_client::encoding::text::encode;
use prometheus_client::registry::{Metric, Registry};

static REGISTRY: LazyLock<RwLock<Registry>> = LazyLock::new(|| RwLock::new(Registry::with_prefix("gatec")));

/// Call it once for each name. A counter's name gains `_total`.
pub fn register<M: Metric + Clone>(name: &str, help: &str, metric: M) -> M {
    REGISTRY.write().unwrap_or_else(PoisonError::into_inner).register(name, help, metric.clone());
    metric
}

pub async fn serve() -> impl IntoResponse {
    let mut text = String::new();
    encode(&mut text, &REGISTRY.read().unwrap_or_else(PoisonError::into_inner)).expect("a string takes any text");
    ([(CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], text)
}

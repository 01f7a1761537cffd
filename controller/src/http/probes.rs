//! What the kubelet and Prometheus ask for.

use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::response::IntoResponse;
use axum::routing::get;
use tokio::sync::watch;

use super::{Access, App, Listener, Operation, Reader, Refusal, Routes};
use crate::catalog::Catalog;
use crate::metrics::{self, Detail};
use crate::{Fatal, Tasks};

const OK: &str = "ok\n";

type Served = watch::Receiver<Arc<Catalog>>;

pub(super) fn routes(routes: Routes) -> Routes {
    let open = |path, summary| Operation::get(path, Access::Anyone, summary);
    routes
        .add(open("/healthz", "Whether the controller runs"), async || OK)
        .add(open("/readyz", "Whether it has read all its sources"), async |app: State<Arc<App>>| ready(&app.catalog))
        .add(Operation::get("/metrics", Access::Reader, "Prometheus metrics. On loopback, anyone may"), measure)
}

async fn measure(State(app): State<Arc<App>>, reader: Result<Reader, Refusal>) -> Result<impl IntoResponse, Refusal> {
    let refusal = async { reader?.may_see(None).await }.await.err();
    let detail = refusal.map_or(Ok(Detail::Named), |refusal| app.public_metrics.ok_or(refusal))?;
    Ok(metrics::serve(detail))
}

/// Serves these alone, without TLS or a token.
pub async fn listen(address: &str, metrics: Option<Detail>, catalog: Served, tasks: &mut Tasks) -> Result<(), Fatal> {
    let listener = Listener::for_probes(address).await?;
    tracing::info!(address = %listener.address, with_metrics = metrics.is_some(), "serving probes");
    let mut routes =
        Router::new().route("/healthz", get(async || OK)).route("/readyz", get(async move || ready(&catalog)));
    if let Some(detail) = metrics {
        routes = routes.route("/metrics", get(async move || metrics::serve(detail)));
    }
    tasks.spawn(listener.serve(routes, std::future::pending()));
    Ok(())
}

fn ready(catalog: &Served) -> Result<&'static str, Refusal> {
    let warm = catalog.borrow().is_warm();
    warm.then_some(OK).ok_or(Refusal::starting())
}

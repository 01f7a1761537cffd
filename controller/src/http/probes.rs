//! What the kubelet and Prometheus ask for.

use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use axum::routing::get;
use tokio::net::TcpListener;
use tokio::sync::watch;

use super::{Access, App, Operation, Reader, Refusal, Routes};
use crate::catalog::Catalog;
use crate::{Fatal, Tasks, metrics};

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
    if !app.is_on_loopback {
        reader?.may_see(None).await?;
    }
    Ok(metrics::serve().await)
}

/// Serves these alone, without TLS or a token.
pub async fn listen(address: &str, with_metrics: bool, catalog: Served, tasks: &mut Tasks) -> Result<(), Fatal> {
    let socket = TcpListener::bind(address).await.map_err(|error| format!("cannot listen on {address}: {error}"))?;
    tracing::info!(address = %socket.local_addr()?, with_metrics, "serving probes");
    let routes = Router::new().route("/healthz", get(async || OK)).route("/readyz", get(async move || ready(&catalog)));
    let routes = if with_metrics { routes.route("/metrics", get(metrics::serve)) } else { routes };
    tasks.spawn(async { axum::serve(socket, routes).await.unwrap_or(()) });
    Ok(())
}

fn ready(catalog: &Served) -> Result<&'static str, Refusal> {
    let warm = catalog.borrow().is_warm();
    warm.then_some(OK).ok_or(Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "the controller is starting"))
}

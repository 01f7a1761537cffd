//! The web console: the files that `npm run build` makes in `console/`. They hold no data, so they need no token.

use axum::Router;
use axum::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, ETAG, IF_NONE_MATCH, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS,
};
use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use axum::routing::{MethodRouter, get};

/// The page runs its own script alone, talks to this server alone, and cannot turn a string into markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; \
    trusted-types 'none'";

pub fn routes<S: Clone + Send + Sync + 'static>() -> Router<S> {
    Router::new()
        .route("/", file("text/html", include_str!("../../../console/dist/index.html")))
        .route("/assets/console.js", file("text/javascript", include_str!("../../../console/dist/console.js")))
        .route("/assets/console.css", file("text/css", include_str!("../../../console/dist/console.css")))
        .route("/assets/icon.svg", file("image/svg+xml", include_str!("../../../console/dist/icon.svg")))
        .route("/assets/licenses.txt", file("text/plain", include_str!("../../../console/dist/licenses.txt")))
}

fn file<S: Clone + Send + Sync + 'static>(media_type: &str, content: &'static str) -> MethodRouter<S> {
    let tag = format!("\"{}\"", blake3::hash(content.as_bytes()));
    let headers = [
        (CONTENT_TYPE, format!("{media_type}; charset=utf-8")),
        (ETAG, tag.clone()),
        // A browser asks each time, so an upgrade shows at the next load.
        (CACHE_CONTROL, "no-cache".into()),
        (CONTENT_SECURITY_POLICY, POLICY.into()),
        (X_CONTENT_TYPE_OPTIONS, "nosniff".into()),
        (REFERRER_POLICY, "no-referrer".into()),
    ];
    get(async move |request: HeaderMap| {
        if request.get(IF_NONE_MATCH).is_some_and(|held| *held == tag) {
            (StatusCode::NOT_MODIFIED, headers).into_response()
        } else {
            (headers, content).into_response()
        }
    })
}

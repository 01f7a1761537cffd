//! The admission webhook that puts the gate into pods. Which pods come here is the webhook configuration's business.

use std::sync::{Arc, LazyLock};

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use gatec_fleet::inject::{self, Settings};
use kube::core::DynamicObject;
use kube::core::admission::{AdmissionRequest, AdmissionResponse, AdmissionReview, Operation as Verb};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use serde_json::{Value, json};

use super::{Access, App, Operation, Refusal, Routes, Upload};
use crate::certificates::Current;
use crate::fair::Turns;
use crate::options::Options;
use crate::{Fatal, metrics};

/// The API server takes objects of up to 3 MiB, and sends the old one with the new.
const MAX_REVIEW_BYTES: usize = 7 << 20;

static ADMISSIONS: LazyLock<Family<[(&str, &str); 1], Counter>> =
    LazyLock::new(|| metrics::register("admissions", "Pods that the webhook admitted or refused", Family::default()));

type Review = AdmissionReview<DynamicObject>;

pub struct Injector {
    settings: Settings,
    credentials: Current,
    /// A review is parsed into many times its size, and anyone may send one.
    turns: Turns,
}

/// None, without `--inject-settings`.
pub fn injector(options: &Options, credentials: Option<Current>) -> Result<Option<Arc<Injector>>, Fatal> {
    let Some(path) = &options.inject_settings else { return Ok(None) };
    let read = || -> Result<Settings, Fatal> {
        let settings = Settings::parse(&gatec_gate::input::settings(path)?)?;
        settings.validate()?;
        Ok(settings)
    };
    let settings = read().map_err(|error| format!("{}: {error}", path.display()))?;
    let credentials =
        credentials.ok_or("the API server calls a webhook only over TLS; pass --tls-secret or --tls-cert")?;
    Ok(Some(Arc::new(Injector { settings, credentials, turns: Turns::new(2, 1) })))
}

pub(super) fn routes(routes: Routes) -> Routes {
    let summary = "Answer the API server's AdmissionReview of a pod. It needs --inject-settings";
    routes.add(
        Operation::post("/admit", Access::Anyone, summary).takes::<Value>("application/json").answers::<Value>(),
        admit,
    )
}

async fn admit(State(app): State<Arc<App>>, body: Upload) -> Result<Json<Review>, Refusal> {
    let absent = || Refusal::new(StatusCode::NOT_IMPLEMENTED, "the controller runs without --inject-settings");
    let (injector, tenant) = (app.injector.as_ref().ok_or_else(absent)?, body.tenant.clone());
    let body = body.bytes(MAX_REVIEW_BYTES).await?;
    let _turn = injector.turns.take(&tenant.0).await;
    tokio::task::block_in_place(|| injector.review(&body)).map(Json)
}

impl Injector {
    fn review(&self, body: &[u8]) -> Result<Review, Refusal> {
        let review: Review = serde_json::from_slice(body).map_err(Refusal::bad_request)?;
        let request: AdmissionRequest<_> = review.try_into().map_err(Refusal::bad_request)?;
        let response = self.answer(&request).unwrap_or_else(|error| {
            tracing::info!(namespace = request.namespace, pod = request.name, %error, "refused a pod");
            AdmissionResponse::from(&request).deny(error)
        });
        ADMISSIONS.get_or_create(&[("outcome", if response.allowed { "admitted" } else { "refused" })]).inc();
        Ok(response.into_review())
    }

    fn answer(&self, request: &AdmissionRequest<DynamicObject>) -> Result<AdmissionResponse, Fatal> {
        let authorities = self.settings.authorities.clone().or_else(|| self.credentials.borrow().authorities.clone());
        let settings = Settings { authorities, ..self.settings.clone() };
        let (given, old) = (json!(request.object), json!(request.old_object));
        let mut pod = given.clone();
        let warnings = match (&request.operation, request.sub_resource.as_deref()) {
            (Verb::Update, Some("ephemeralcontainers")) => inject::ephemeral(&mut pod, &old, &settings)?,
            (Verb::Update, _) => inject::update(&pod, &old).map(|()| Vec::new())?,
            _ => inject::pod(&mut pod, &settings)?,
        };
        let changed =
            ["/spec", "/metadata/annotations"].into_iter().filter(|path| pod.pointer(path) != given.pointer(path));
        let patch = changed.map(|path| json!({"op": "add", "path": path, "value": pod.pointer(path)})).collect();
        let mut response = AdmissionResponse::from(request).with_patch(serde_json::from_value(patch)?)?;
        if !warnings.is_empty() {
            response.audit_annotations.insert("warnings".into(), warnings.join("; "));
            response.warnings = Some(warnings);
        }
        Ok(response)
    }
}

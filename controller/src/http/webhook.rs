//! The admission webhook that puts the gate into pods. Which pods come here is the webhook configuration's business.

use std::sync::{Arc, LazyLock};

use axum::body::Body;
use axum::extract::State;
use axum::routing::post;
use axum::{Json, Router};
use gatec_fleet::inject::{self, Settings};
use kube::core::DynamicObject;
use kube::core::admission::{AdmissionRequest, AdmissionResponse, AdmissionReview, Operation};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use serde_json::json;

use super::{Refusal, read_body};
use crate::certificates::Current;
use crate::options::Options;
use crate::{Fatal, metrics};

/// The API server takes objects of up to 3 MiB, and sends the old one with the new.
const MAX_REVIEW_BYTES: usize = 7 << 20;

static ADMISSIONS: LazyLock<Family<[(&str, &str); 1], Counter>> =
    LazyLock::new(|| metrics::register("admissions", "Pods that the webhook admitted or refused", Family::default()));

struct Injector {
    settings: Settings,
    credentials: Current,
}

/// None, without `--inject-settings`.
pub fn routes(options: &Options, credentials: Option<Current>) -> Result<Router, Fatal> {
    let Some(path) = &options.inject_settings else { return Ok(Router::new()) };
    let read = || -> Result<Settings, Fatal> {
        let settings = Settings::parse(&gatec_gate::input::settings(path)?)?;
        settings.validate()?;
        Ok(settings)
    };
    let settings = read().map_err(|error| format!("{}: {error}", path.display()))?;
    let credentials =
        credentials.ok_or("the API server calls a webhook only over TLS; pass --tls-secret or --tls-cert")?;
    Ok(Router::new().route("/admit", post(admit)).with_state(Arc::new(Injector { settings, credentials })))
}

async fn admit(injector: State<Arc<Injector>>, body: Body) -> Result<Json<AdmissionReview<DynamicObject>>, Refusal> {
    let body = read_body(body, MAX_REVIEW_BYTES).await?;
    let review: AdmissionReview<DynamicObject> = serde_json::from_slice(&body).map_err(Refusal::bad_request)?;
    let request: AdmissionRequest<_> = review.try_into().map_err(Refusal::bad_request)?;
    let response = injector.answer(&request).unwrap_or_else(|error| {
        tracing::info!(namespace = request.namespace, pod = request.name, %error, "refused a pod");
        AdmissionResponse::from(&request).deny(error)
    });
    ADMISSIONS.get_or_create(&[("outcome", if response.allowed { "admitted" } else { "refused" })]).inc();
    Ok(Json(response.into_review()))
}

impl Injector {
    fn answer(&self, request: &AdmissionRequest<DynamicObject>) -> Result<AdmissionResponse, Fatal> {
        let authorities = self.settings.authorities.clone().or_else(|| self.credentials.borrow().authorities.clone());
        let settings = Settings { authorities, ..self.settings.clone() };
        let (given, old) = (json!(request.object), json!(request.old_object));
        let mut pod = given.clone();
        let warnings = match (&request.operation, request.sub_resource.as_deref()) {
            (Operation::Update, Some("ephemeralcontainers")) => inject::ephemeral(&mut pod, &old, &settings)?,
            (Operation::Update, _) => inject::update(&pod, &old).map(|()| Vec::new())?,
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

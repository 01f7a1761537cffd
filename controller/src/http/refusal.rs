//! Every answer that is not a success.

use std::time::Duration;

use axum::Json;
use axum::http::header::{RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use gatec_fleet::Problem;

use crate::auth::Denial;
use crate::store;

#[derive(Debug)]
pub struct Refusal {
    pub status: StatusCode,
    pub error: String,
    retry_after: Option<u64>,
}

impl Refusal {
    pub fn new(status: StatusCode, error: impl ToString) -> Refusal {
        Refusal { status, error: error.to_string(), retry_after: None }
    }

    pub fn bad_request(error: impl ToString) -> Refusal {
        Refusal::new(StatusCode::BAD_REQUEST, error)
    }

    pub fn starting() -> Refusal {
        Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "the controller is starting")
    }

    pub fn busy(cause: &str) -> Refusal {
        Refusal::busy_for(Duration::from_secs(1), cause)
    }

    pub fn busy_for(wait: Duration, cause: &str) -> Refusal {
        let seconds = wait.as_secs_f64().ceil() as u64;
        let error = format!("{cause}; try again in {seconds} s");
        Refusal { status: StatusCode::TOO_MANY_REQUESTS, error, retry_after: Some(seconds) }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let mut response = (self.status, Json(Problem { error: self.error })).into_response();
        if self.status == StatusCode::UNAUTHORIZED {
            response.headers_mut().insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        if let Some(seconds) = self.retry_after {
            response.headers_mut().insert(RETRY_AFTER, seconds.into());
        }
        response
    }
}

impl From<Denial> for Refusal {
    fn from(denial: Denial) -> Refusal {
        match denial {
            Denial::Unknown(reason) => Refusal::new(StatusCode::UNAUTHORIZED, reason),
            Denial::Forbidden(reason) => Refusal::new(StatusCode::FORBIDDEN, reason),
            Denial::Unavailable => {
                Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "the API server cannot be asked about the token just now")
            }
        }
    }
}

impl From<store::Error> for Refusal {
    fn from(error: store::Error) -> Refusal {
        match error {
            store::Error::BadQuery(_) => Refusal::bad_request(error),
            store::Error::Unavailable => Refusal::new(StatusCode::SERVICE_UNAVAILABLE, error),
        }
    }
}

impl From<tokio::task::JoinError> for Refusal {
    fn from(error: tokio::task::JoinError) -> Refusal {
        Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, error)
    }
}

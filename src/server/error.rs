//! The errors of requests, and the HTTP status for each of relweave's own errors.

use hyper::StatusCode;
use oxigraph::sparql::{QueryEvaluationError, UpdateEvaluationError};
use relweave_plugin::Error;
use std::io::{self, ErrorKind};

pub type HttpResult<T = super::message::Response> = Result<T, HttpError>;

pub struct HttpError {
    pub status: StatusCode,
    pub message: String,
    /// Whether the same request may succeed soon. The response then has `Retry-After`.
    pub is_temporary: bool,
}

impl HttpError {
    pub fn new(status: StatusCode, message: impl ToString) -> Self {
        Self {
            status,
            message: message.to_string(),
            is_temporary: false,
        }
    }

    pub fn bad_request(message: impl ToString) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    pub fn unavailable(message: impl ToString) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, message)
    }

    pub fn retry_later(message: impl ToString) -> Self {
        Self {
            is_temporary: true,
            ..Self::unavailable(message)
        }
    }

    pub fn busy() -> Self {
        Self::retry_later("the server is busy; try again")
    }
}

impl<E: Into<anyhow::Error>> From<E> for HttpError {
    fn from(error: E) -> Self {
        let error = error.into();
        let is_full = |error: &io::Error| error.kind() == ErrorKind::StorageFull;
        let status = if let Some(error) = error.downcast_ref() {
            plugin_status(error)
        } else if let Some(error) = error.downcast_ref() {
            query_status(error)
        } else if error.downcast_ref().is_some_and(is_full) {
            StatusCode::INSUFFICIENT_STORAGE
        } else {
            StatusCode::INTERNAL_SERVER_ERROR
        };
        Self {
            is_temporary: matches!(error.downcast_ref(), Some(Error::QueueFull(_))),
            ..Self::new(status, crate::errors::message(&error))
        }
    }
}

fn plugin_status(error: &Error) -> StatusCode {
    match error {
        _ if error.is_cancelled() => StatusCode::SERVICE_UNAVAILABLE,
        Error::Query(error) => query_status(error),
        Error::Update(UpdateEvaluationError::Storage(_) | UpdateEvaluationError::Unexpected(_)) => {
            StatusCode::INTERNAL_SERVER_ERROR
        }
        Error::Syntax(_) | Error::Invalid(_) | Error::Unbound | Error::Update(_) => {
            StatusCode::BAD_REQUEST
        }
        Error::Newer { .. } => StatusCode::CONFLICT,
        Error::TooLarge(_) => StatusCode::PAYLOAD_TOO_LARGE,
        Error::QueueFull(_) => StatusCode::SERVICE_UNAVAILABLE,
        _ => StatusCode::INTERNAL_SERVER_ERROR,
    }
}

fn query_status(error: &QueryEvaluationError) -> StatusCode {
    match error {
        QueryEvaluationError::Cancelled => StatusCode::SERVICE_UNAVAILABLE,
        QueryEvaluationError::Dataset(cause) | QueryEvaluationError::Unexpected(cause) => cause
            .downcast_ref()
            .map_or(StatusCode::INTERNAL_SERVER_ERROR, plugin_status),
        _ => StatusCode::BAD_REQUEST,
    }
}

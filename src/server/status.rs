//! The log lines that the server writes even without `--verbose`.
//!
//! Error messages can quote a query or a document, so only the store's own errors are logged. A
//! request's error goes to its client, and a job's error to its record in `rw:jobs`.

use hyper::StatusCode;
use relweave_plugin::{Ended, Error};
use std::backtrace::{Backtrace, BacktraceStatus};
use tracing::{error, info, warn};

/// The directive that switches these lines on, in the syntax of `RUST_LOG`.
pub const FILTER: &str = concat!(module_path!(), "=info");

pub fn listening(address: &str, placement: &str) {
    info!("listening on http://{address}, with the model on {placement}");
}

pub fn read_only(cause: &str) {
    warn!("{cause}; the server takes no writes and runs no jobs until it is restarted");
}

pub fn stopping() {
    info!("stopping");
}

pub fn request_failed(route: &str, status: StatusCode) {
    let status = status.as_u16();
    warn!(
        route,
        status, "a request failed; its response has the cause"
    );
}

/// What the job worker reports: a job that has ended, or a problem outside any job.
pub fn worker_report(report: &relweave_plugin::Result<Ended>) {
    let Ended { job, result } = match report {
        Ok(ended) => ended,
        // `Invalid` is a malformed verdict or job request here, which is named by its IRI alone.
        Err(
            error @ (Error::Invalid(_)
            | Error::Storage(_)
            | Error::OutcomeUnknown(_)
            | Error::Newer { .. }),
        ) => return warn!("{error}"),
        Err(_) => return warn!("the job queue cannot be read"),
    };
    match result {
        Ok(summary) => info!(
            %job,
            documents = summary.documents,
            facts = summary.facts,
            candidates = summary.candidates,
            added = summary.added.len(),
            withdrawn = summary.withdrawn.len(),
            "a job is done"
        ),
        Err(error) if error.is_cancelled() => info!(%job, "a job was cancelled"),
        Err(_) => warn!(%job, "a job failed; its rw:error in rw:jobs has the cause"),
    }
}

/// Replaces Rust's panic message, which can quote data, as it does for a bad index into a string.
pub fn log_panics() {
    std::panic::set_hook(Box::new(|panic| {
        // A payload of this type is a constant in the source code.
        let constant = panic.payload().downcast_ref::<&str>().copied();
        let backtrace = Some(Backtrace::capture())
            .filter(|backtrace| backtrace.status() == BacktraceStatus::Captured);
        error!(
            location = panic.location().map(tracing::field::display),
            cause = constant,
            backtrace = backtrace.map(tracing::field::display),
            "relweave has a bug"
        );
    }));
}

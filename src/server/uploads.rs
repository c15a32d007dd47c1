//! Receives the bodies of requests, within limits of size, speed and memory.

use super::connections::IDLE_TIMEOUT;
use super::error::{HttpError, HttpResult};
use http_body_util::BodyExt;
use hyper::StatusCode;
use hyper::body::{Body, Incoming};
use std::sync::Arc;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, timeout_at};

/// A body must grow by this many bytes in each [`IDLE_TIMEOUT`] period.
const MIN_PROGRESS: usize = 16 << 10;
/// Memory is reserved in units of this many bytes. A body's first unit is free, so a small body is
/// accepted however much memory the others hold.
const MEMORY_UNIT: usize = 1 << 20;
/// All bodies together may hold as much memory as this many of the largest.
const LARGEST_AT_ONCE: usize = 64;

pub struct Uploads {
    max_bytes: usize,
    /// One permit stands for [`MEMORY_UNIT`] bytes.
    memory: Arc<Semaphore>,
}

/// A body that has been received. Its memory stays reserved until it is dropped.
#[derive(Default)]
pub struct Upload {
    pub bytes: Vec<u8>,
    memory: Vec<OwnedSemaphorePermit>,
}

impl Uploads {
    pub fn new(max_bytes: usize) -> Self {
        Self {
            max_bytes,
            memory: Semaphore::new(max_bytes / MEMORY_UNIT * LARGEST_AT_ONCE).into(),
        }
    }

    pub async fn receive(&self, body: &mut Incoming) -> HttpResult<Upload> {
        self.check_length(body.size_hint().lower().try_into()?)?;
        let mut upload = Upload::default();
        let (mut next_length, mut deadline) = (MIN_PROGRESS, Instant::now() + IDLE_TIMEOUT);
        while let Some(frame) = timeout_at(deadline, body.frame()).await.map_err(too_slow)? {
            let data = frame
                .map_err(HttpError::bad_request)?
                .into_data()
                .unwrap_or_default();
            let length = upload.bytes.len() + data.len();
            self.check_length(length)?;
            self.reserve(&mut upload, length)?;
            upload.bytes.extend_from_slice(&data);
            if length >= next_length {
                (next_length, deadline) = (length + MIN_PROGRESS, Instant::now() + IDLE_TIMEOUT);
            }
        }
        Ok(upload)
    }

    fn check_length(&self, length: usize) -> HttpResult<()> {
        if length <= self.max_bytes {
            return Ok(());
        }
        let message = format!(
            "a body may have up to {} MiB; send it in parts, or raise --max-body-mib",
            self.max_bytes >> 20
        );
        Err(HttpError::new(StatusCode::PAYLOAD_TOO_LARGE, message))
    }

    /// Memory is reserved as the bytes arrive, so a client cannot take any with `Content-Length` alone.
    fn reserve(&self, upload: &mut Upload, length: usize) -> HttpResult<()> {
        while length > (upload.memory.len() + 1) * MEMORY_UNIT {
            let step = self.memory.clone().try_acquire_owned();
            upload.memory.push(step.map_err(|_| HttpError::busy())?);
        }
        Ok(())
    }
}

fn too_slow(_: tokio::time::error::Elapsed) -> HttpError {
    let message = format!(
        "the body came too slowly; send at least {} KiB in {} s",
        MIN_PROGRESS >> 10,
        IDLE_TIMEOUT.as_secs()
    );
    HttpError::new(StatusCode::REQUEST_TIMEOUT, message)
}

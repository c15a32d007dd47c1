//! Receives the bodies of requests, within limits of size, speed and memory.

use super::connections::IDLE;
use super::refusal::{Answer, Refusal};
use http_body_util::BodyExt;
use hyper::StatusCode;
use hyper::body::{Body, Incoming};
use std::sync::Arc;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, timeout_at};

/// A body must grow by this many bytes in each [`IDLE`] period.
const LEAST_PROGRESS: usize = 16 << 10;
/// A body of up to this many bytes is always taken, however much memory the others hold.
const SMALL: usize = 1 << 20;
/// All bodies together may hold as much memory as this many of the largest.
const LARGEST_AT_ONCE: usize = 64;

pub struct Uploads {
    most_bytes: usize,
    /// One permit stands for [`SMALL`] bytes.
    memory: Arc<Semaphore>,
}

/// A whole body. Its memory counts until it is dropped.
#[derive(Default)]
pub struct Upload {
    pub bytes: Vec<u8>,
    memory: Vec<OwnedSemaphorePermit>,
}

impl Uploads {
    pub fn new(most_bytes: usize) -> Self {
        Self {
            most_bytes,
            memory: Semaphore::new(most_bytes / SMALL * LARGEST_AT_ONCE).into(),
        }
    }

    pub async fn receive(&self, body: &mut Incoming) -> Answer<Upload> {
        self.check_length(body.size_hint().lower().try_into()?)?;
        let mut upload = Upload::default();
        let (mut due, mut deadline) = (LEAST_PROGRESS, Instant::now() + IDLE);
        while let Some(frame) = timeout_at(deadline, body.frame()).await.map_err(too_slow)? {
            let data = frame.map_err(Refusal::bad)?.into_data().unwrap_or_default();
            let length = upload.bytes.len() + data.len();
            self.check_length(length)?;
            self.reserve(&mut upload, length)?;
            upload.bytes.extend_from_slice(&data);
            if length >= due {
                (due, deadline) = (length + LEAST_PROGRESS, Instant::now() + IDLE);
            }
        }
        Ok(upload)
    }

    fn check_length(&self, length: usize) -> Answer<()> {
        if length <= self.most_bytes {
            return Ok(());
        }
        let message = format!(
            "a body may have up to {} MiB; send it in parts, or raise --max-body-mib",
            self.most_bytes >> 20
        );
        Err(Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, message))
    }

    /// Memory is counted in steps of [`SMALL`] as the bytes arrive, so announcing a body takes none.
    fn reserve(&self, upload: &mut Upload, length: usize) -> Answer<()> {
        while length > (upload.memory.len() + 1) * SMALL {
            let step = self.memory.clone().try_acquire_owned();
            upload.memory.push(step.map_err(|_| Refusal::busy())?);
        }
        Ok(())
    }
}

fn too_slow(_: tokio::time::error::Elapsed) -> Refusal {
    let message = format!(
        "the body came too slowly; send at least {} KiB in {} s",
        LEAST_PROGRESS >> 10,
        IDLE.as_secs()
    );
    Refusal::new(StatusCode::REQUEST_TIMEOUT, message)
}

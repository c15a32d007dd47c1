//! Buffers the whole body of a response before its status is sent. A failure halfway is then reported
//! as an error, and never looks like a short result.

use super::error::{HttpError, HttpResult};
use super::message::{Request, add_header, cancellation, content, in_memory};
use futures_util::TryStreamExt;
use http_body_util::{BodyExt, StreamBody};
use hyper::body::Frame;
use hyper::header::{CONTENT_LENGTH, VARY};
use oxigraph::sparql::CancellationToken;
use std::io::{self, BufWriter, ErrorKind, Seek, SeekFrom, Write};
use tempfile::{SpooledData, SpooledTempFile};
use tokio_util::io::ReaderStream;

/// A body of up to this many bytes stays in memory. A larger one goes to a temporary file.
const MAX_IN_MEMORY: usize = 4 << 20;
/// The bytes that are read from that file at a time.
const CHUNK: usize = 256 << 10;
const CANCELLED: &str = "the request was cancelled";

/// A response's body. It takes at most half of the free space in the temporary folder, because that
/// may be on the store's disk, or in memory.
pub struct Spool {
    content: SpooledTempFile,
    written: u64,
    /// The free space is checked again when this much has been written.
    next_check: u64,
    free_space: fn() -> io::Result<u64>,
    cancellation: CancellationToken,
}

fn temporary_free_space() -> io::Result<u64> {
    let disk = rustix::fs::statvfs(tempfile::env::temp_dir())?;
    Ok(disk.f_bavail.saturating_mul(disk.f_frsize))
}

impl Spool {
    fn new(free_space: fn() -> io::Result<u64>, cancellation: CancellationToken) -> Self {
        Self {
            content: SpooledTempFile::new(MAX_IN_MEMORY),
            written: 0,
            next_check: MAX_IN_MEMORY as u64,
            free_space,
            cancellation,
        }
    }

    /// Builds a response whose body is all that `write` writes.
    pub fn fill(
        request: &Request,
        media_type: &'static str,
        write: impl FnOnce(&mut BufWriter<Self>) -> anyhow::Result<()>,
    ) -> HttpResult {
        let cancellation = cancellation(request);
        let mut output = BufWriter::new(Self::new(temporary_free_space, cancellation.clone()));
        let written = write(&mut output).and_then(|()| Ok(output.flush()?));
        if written.is_err() && cancellation.is_cancelled() {
            return Err(HttpError::unavailable(CANCELLED));
        }
        written?;
        let mut file = output.into_parts().0.content;
        let length = file.seek(SeekFrom::End(0))?;
        file.rewind()?;
        let body = match file.into_inner() {
            SpooledData::InMemory(bytes) => in_memory(bytes.into_inner()),
            SpooledData::OnDisk(file) => {
                let chunks = ReaderStream::with_capacity(tokio::fs::File::from_std(file), CHUNK);
                StreamBody::new(chunks.map_ok(Frame::data)).boxed_unsync()
            }
        };
        let mut response = content(media_type, body);
        response.headers_mut().insert(CONTENT_LENGTH, length.into());
        add_header(&mut response, VARY, "Accept");
        Ok(response)
    }
}

impl Write for Spool {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.cancellation.is_cancelled() {
            return Err(io::Error::other(CANCELLED));
        }
        if self.written >= self.next_check {
            if self.written > (self.free_space)()? {
                let message = "the answer would fill the disk; ask for less, or set the server's TMPDIR to a larger one";
                return Err(io::Error::new(ErrorKind::StorageFull, message));
            }
            self.next_check = self.written + MAX_IN_MEMORY as u64;
        }
        let length = self.content.write(bytes)?;
        self.written += length as u64;
        Ok(length)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.content.flush()
    }
}

impl Seek for Spool {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.content.seek(position)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::io::Read;

    #[test]
    fn an_answer_stops_before_the_disk_is_full() {
        let write = |free_space| {
            io::copy(
                &mut io::repeat(0).take(16 << 20),
                &mut Spool::new(free_space, CancellationToken::new()),
            )
        };
        assert_eq!(write(|| Ok(16 << 20)).unwrap(), 16 << 20);
        let error = write(|| Ok(6 << 20)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::StorageFull);
        assert!(temporary_free_space().unwrap() > 0);
    }
}

//! An answer is written whole before its status is sent, so a failure half way is reported as one,
//! and never as a short result.

use super::exchange::{Request, add_header, cancellation, content, in_memory};
use super::refusal::{Answer, Refusal};
use futures_util::TryStreamExt;
use http_body_util::{BodyExt, StreamBody};
use hyper::body::Frame;
use hyper::header::{CONTENT_LENGTH, VARY};
use oxigraph::sparql::CancellationToken;
use std::io::{self, BufWriter, ErrorKind, Seek, SeekFrom, Write};
use tempfile::{SpooledData, SpooledTempFile};
use tokio_util::io::ReaderStream;

/// An answer of up to this many bytes stays in memory. A larger one goes to a temporary file.
const IN_MEMORY: usize = 4 << 20;
/// The bytes that are read from that file at a time.
const CHUNK: usize = 256 << 10;
const CANCELLED: &str = "the request was cancelled";

/// Takes at most half of the room on its disk, which may be the store's, or be memory.
pub struct Spool {
    content: SpooledTempFile,
    written: u64,
    /// The disk is looked at again when this much has been written.
    next_look: u64,
    room: fn() -> io::Result<u64>,
    cancellation: CancellationToken,
}

fn temporary_room() -> io::Result<u64> {
    let disk = rustix::fs::statvfs(tempfile::env::temp_dir())?;
    Ok(disk.f_bavail.saturating_mul(disk.f_frsize))
}

impl Spool {
    fn new(room: fn() -> io::Result<u64>, cancellation: CancellationToken) -> Self {
        Self {
            content: SpooledTempFile::new(IN_MEMORY),
            written: 0,
            next_look: IN_MEMORY as u64,
            room,
            cancellation,
        }
    }

    /// The response with all that `write` writes.
    pub fn fill(
        request: &Request,
        media_type: &'static str,
        write: impl FnOnce(&mut BufWriter<Self>) -> anyhow::Result<()>,
    ) -> Answer {
        let cancellation = cancellation(request);
        let mut output = BufWriter::new(Self::new(temporary_room, cancellation.clone()));
        let written = write(&mut output).and_then(|()| Ok(output.flush()?));
        if written.is_err() && cancellation.is_cancelled() {
            return Err(Refusal::unavailable(CANCELLED));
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
        if self.written >= self.next_look {
            if self.written > (self.room)()? {
                let message = "the answer would fill the disk; ask for less, or set the server's TMPDIR to a larger one";
                return Err(io::Error::new(ErrorKind::StorageFull, message));
            }
            self.next_look = self.written + IN_MEMORY as u64;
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
        let write = |room| {
            io::copy(
                &mut io::repeat(0).take(16 << 20),
                &mut Spool::new(room, CancellationToken::new()),
            )
        };
        assert_eq!(write(|| Ok(16 << 20)).unwrap(), 16 << 20);
        let error = write(|| Ok(6 << 20)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::StorageFull);
        assert!(temporary_room().unwrap() > 0);
    }
}

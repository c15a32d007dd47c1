//! An answer is written whole before its status is sent, so a failure half way is reported as one,
//! and never as a short result.

use super::exchange::{Response, add_header, content};
use super::refusal::Answer;
use oxhttp::model::Body;
use oxhttp::model::header::VARY;
use std::io::{self, BufWriter, ErrorKind, Seek, SeekFrom, Write};
use tempfile::{SpooledData, SpooledTempFile};

/// An answer of up to this many bytes stays in memory. A larger one goes to a temporary file.
const IN_MEMORY: usize = 4 << 20;

/// Takes at most half of the room on its disk, which may be the store's, or be memory.
pub struct Spool {
    content: SpooledTempFile,
    written: u64,
    /// The disk is looked at again when this much has been written.
    next_look: u64,
    room: fn() -> io::Result<u64>,
}

fn temporary_room() -> io::Result<u64> {
    let disk = rustix::fs::statvfs(tempfile::env::temp_dir())?;
    Ok(disk.f_bavail.saturating_mul(disk.f_frsize))
}

impl Spool {
    fn new(room: fn() -> io::Result<u64>) -> Self {
        Self {
            content: SpooledTempFile::new(IN_MEMORY),
            written: 0,
            next_look: IN_MEMORY as u64,
            room,
        }
    }

    pub fn fill(
        media_type: &'static str,
        write: impl FnOnce(&mut BufWriter<Self>) -> anyhow::Result<()>,
    ) -> Answer<Spooled> {
        let mut output = BufWriter::new(Self::new(temporary_room));
        write(&mut output)?;
        let mut spool = output
            .into_inner()
            .map_err(io::IntoInnerError::into_error)?;
        spool.rewind()?;
        Ok(Spooled {
            media_type,
            data: spool.content.into_inner(),
        })
    }
}

impl Write for Spool {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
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

/// A finished answer. Unlike a response, it can move between threads.
pub struct Spooled {
    media_type: &'static str,
    data: SpooledData,
}

impl From<Spooled> for Response {
    fn from(spooled: Spooled) -> Self {
        let body = match spooled.data {
            SpooledData::InMemory(bytes) => bytes.into_inner().into(),
            SpooledData::OnDisk(file) => Body::from_read(file),
        };
        let mut response = content(spooled.media_type, body);
        add_header(&mut response, VARY, "Accept");
        response
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::io::Read;

    #[test]
    fn an_answer_stops_before_the_disk_is_full() {
        let write = |room| io::copy(&mut io::repeat(0).take(16 << 20), &mut Spool::new(room));
        assert_eq!(write(|| Ok(16 << 20)).unwrap(), 16 << 20);
        let error = write(|| Ok(6 << 20)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::StorageFull);
        assert!(temporary_room().unwrap() > 0);
    }
}

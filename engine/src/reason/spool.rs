//! Holds the encodings that waiting pairs need. They stay in memory up to a budget, and the rest go
//! to a temporary file, so that a corpus may be larger than memory.

use super::encoding::Encoding;
use crate::corpus::WindowId;
use crate::error::Error;
use parking_lot::Mutex;
use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

enum Stored {
    InMemory(Box<Encoding>),
    InFile { start: u64, length: usize },
}

pub struct EncodingSpool {
    windows: Vec<OnceLock<Stored>>,
    /// What is left of the memory budget.
    bytes_left: AtomicUsize,
    /// An unnamed temporary file, which disappears when the process ends.
    file: Mutex<Option<File>>,
}

impl EncodingSpool {
    pub(crate) fn new(windows: usize, budget: usize) -> Self {
        Self {
            windows: (0..windows).map(|_| OnceLock::new()).collect(),
            bytes_left: budget.into(),
            file: Mutex::default(),
        }
    }

    pub(crate) fn put(&self, window: WindowId, encoding: Encoding) -> Result<(), Error> {
        let stored = match self.bytes_left.try_update(Relaxed, Relaxed, |bytes_left| {
            bytes_left.checked_sub(encoding.bytes())
        }) {
            Ok(_) => Stored::InMemory(encoding.into()),
            Err(_) => {
                let bytes = postcard::to_stdvec(&encoding)
                    .map_err(|error| Error::Spill(io::Error::other(error)))?;
                let start = self.in_file(|file| {
                    let start = file.seek(SeekFrom::End(0))?;
                    file.write_all(&bytes).map(|()| start)
                })?;
                Stored::InFile {
                    start,
                    length: bytes.len(),
                }
            }
        };
        _ = self.windows[window.index()].set(stored);
        Ok(())
    }

    pub fn get(&self, window: WindowId) -> Option<Result<Cow<'_, Encoding>, Error>> {
        Some(match self.windows.get(window.index())?.get()? {
            Stored::InMemory(encoding) => Ok(Cow::Borrowed(encoding)),
            &Stored::InFile { start, length } => self.read(start, length).map(Cow::Owned),
        })
    }

    fn read(&self, start: u64, length: usize) -> Result<Encoding, Error> {
        let mut bytes = vec![0; length];
        self.in_file(|file| {
            file.seek(SeekFrom::Start(start))?;
            file.read_exact(&mut bytes)
        })?;
        postcard::from_bytes(&bytes).map_err(|error| Error::Spill(io::Error::other(error)))
    }

    fn in_file<T>(&self, work: impl FnOnce(&mut File) -> io::Result<T>) -> Result<T, Error> {
        let mut file = self.file.lock();
        let open = file
            .take()
            .map_or_else(tempfile::tempfile, Ok)
            .map_err(Error::Spill)?;
        work(file.insert(open)).map_err(Error::Spill)
    }
}

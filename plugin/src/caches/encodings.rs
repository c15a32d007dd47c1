use super::file;
use relweave_engine::reason::EncodingCache;
use relweave_engine::reason::encoding::Encoding;
use rustc_hash::FxHashSet;
use std::fs;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// A job's encoding cache takes no more once it has this many bytes.
const BUDGET: usize = 256 << 20;

/// An encoding cache on the disk, with a file for each window.
pub struct EncodingFolder {
    folder: PathBuf,
    bytes: AtomicUsize,
}

impl EncodingFolder {
    pub fn new(folder: PathBuf) -> Self {
        Self {
            folder,
            bytes: 0.into(),
        }
    }
}

impl EncodingCache for EncodingFolder {
    fn keep_only(&self, keys: &[String]) {
        let keys: FxHashSet<&str> = keys.iter().map(String::as_str).collect();
        for entry in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            if keys.contains(&*entry.file_name().to_string_lossy()) {
                self.bytes.fetch_add(
                    entry.metadata().map_or(0, |file| file.len() as usize),
                    Relaxed,
                );
            } else {
                _ = fs::remove_file(entry.path());
            }
        }
    }

    fn get(&self, key: &str) -> Option<Encoding> {
        file::read(&self.folder.join(key))
    }

    fn put(&self, key: &str, encoding: &Encoding) {
        if self.bytes.load(Relaxed) < BUDGET {
            self.bytes.fetch_add(
                file::write(&self.folder, key, encoding).unwrap_or(0),
                Relaxed,
            );
        }
    }
}

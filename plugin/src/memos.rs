//! Keeps each job's memo of what it has read, in memory and, given a folder, between processes.
//! A memo only saves time, so one that cannot be read or written is done without.

use crate::gate::lock;
use crate::write::node::hash;
use oxigraph::model::NamedNode;
use relweave_engine::reason::Memo;
use rustc_hash::FxHashSet;
use sha2::{Digest, Sha256};
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

/// The memos that stay in memory: those of the jobs that ran last.
const IN_MEMORY: usize = 8;

#[derive(Default)]
pub struct Recollection {
    pub memo: Memo,
    /// A hash of each text that the run read. These are kept in memory only.
    pub texts: FxHashSet<u64>,
}

pub struct Memos {
    folder: Option<PathBuf>,
    recent: Mutex<Vec<(NamedNode, Arc<Recollection>)>>,
}

impl Memos {
    pub fn new(folder: Option<PathBuf>) -> Self {
        Self {
            folder,
            recent: Mutex::default(),
        }
    }

    fn path(&self, job: &NamedNode) -> Option<PathBuf> {
        Some(self.folder.as_ref()?.join(hash([job.as_str()])))
    }

    pub fn in_memory(&self, job: &NamedNode) -> Option<Arc<Recollection>> {
        lock(&self.recent)
            .iter()
            .find(|(owner, _)| owner == job)
            .map(|(_, recollection)| recollection.clone())
    }

    pub fn of(&self, job: &NamedNode) -> Arc<Recollection> {
        self.in_memory(job).unwrap_or_else(|| {
            Arc::new(Recollection {
                memo: self.load(job).unwrap_or_default(),
                texts: FxHashSet::default(),
            })
        })
    }

    fn load(&self, job: &NamedNode) -> Option<Memo> {
        let bytes = std::fs::read(self.path(job)?).ok()?;
        let (checksum, body) = bytes.split_first_chunk::<32>()?;
        postcard::from_bytes(body)
            .ok()
            .filter(|_| Sha256::digest(body)[..] == checksum[..])
    }

    pub fn keep(&self, job: &NamedNode, old: &Memo, new: Recollection) {
        if !new.memo.has_same_pairs(old) {
            _ = self.save(job, &new.memo);
        }
        let mut recent = lock(&self.recent);
        recent.retain(|(owner, _)| owner != job);
        recent.insert(0, (job.clone(), Arc::new(new)));
        recent.truncate(IN_MEMORY);
    }

    fn save(&self, job: &NamedNode, memo: &Memo) -> io::Result<()> {
        let (Some(folder), Some(path)) = (&self.folder, self.path(job)) else {
            return Ok(());
        };
        let body = postcard::to_stdvec(memo).map_err(io::Error::other)?;
        std::fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(&Sha256::digest(&body))?;
        file.write_all(&body)?;
        file.persist(path)?;
        Ok(())
    }

    pub fn forget(&self, job: &NamedNode) {
        lock(&self.recent).retain(|(owner, _)| owner != job);
        _ = self.path(job).map(std::fs::remove_file);
    }
}

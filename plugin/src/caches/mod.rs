//! Keeps each job's score cache of what it has read, in memory and, given a folder, between processes.
//! A score cache only saves time, so one that cannot be read or written is done without.

mod encodings;
mod file;

use crate::hash::hash;
use encodings::EncodingFolder;
use oxigraph::model::NamedNode;
use parking_lot::Mutex;
use relweave_engine::reason::ScoreCache;
use rustc_hash::{FxHashMap, FxHashSet};
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

/// The caches that stay in memory: those of the jobs that ran last.
const IN_MEMORY: usize = 8;
const SCORES: &str = "scores";
const ENCODINGS: &str = "windows";

#[derive(Default)]
pub struct Recollection {
    pub score_cache: ScoreCache,
    /// A hash of each text that the run read. These are kept in memory only.
    pub texts: FxHashSet<u64>,
}

/// A job that has a record.
pub struct Owner {
    pub job: NamedNode,
    pub has_encoding_cache: bool,
}

pub struct Caches {
    folder: Option<PathBuf>,
    recent: Mutex<Vec<(NamedNode, Arc<Recollection>)>>,
}

impl Caches {
    pub fn new(folder: Option<PathBuf>) -> Self {
        Self {
            folder,
            recent: Mutex::default(),
        }
    }

    fn path(&self, job: &NamedNode) -> Option<PathBuf> {
        Some(self.folder.as_ref()?.join(folder_name(job)))
    }

    pub fn in_memory(&self, job: &NamedNode) -> Option<Arc<Recollection>> {
        self.recent
            .lock()
            .iter()
            .find(|(owner, _)| owner == job)
            .map(|(_, recollection)| recollection.clone())
    }

    pub fn of(&self, job: &NamedNode) -> Arc<Recollection> {
        self.in_memory(job).unwrap_or_else(|| {
            Arc::new(Recollection {
                score_cache: self
                    .path(job)
                    .and_then(|folder| file::read(&folder.join(SCORES)))
                    .unwrap_or_default(),
                texts: FxHashSet::default(),
            })
        })
    }

    pub fn encoding_cache(&self, job: &NamedNode) -> Option<EncodingFolder> {
        self.path(job)
            .map(|folder| EncodingFolder::new(folder.join(ENCODINGS)))
    }

    pub fn keep(&self, job: &NamedNode, old: &ScoreCache, new: Recollection) {
        if !new.score_cache.has_same_pairs(old) {
            _ = self
                .path(job)
                .map(|folder| file::write(&folder, SCORES, &new.score_cache));
        }
        let mut recent = self.recent.lock();
        recent.retain(|(owner, _)| owner != job);
        recent.insert(0, (job.clone(), Arc::new(new)));
        recent.truncate(IN_MEMORY);
    }

    pub fn forget(&self, job: &NamedNode) {
        self.recent.lock().retain(|(owner, _)| owner != job);
        _ = self.path(job).map(fs::remove_dir_all);
    }

    /// Forgets all other jobs, and the shelves that are no longer used.
    pub fn keep_only(&self, owners: &[Owner]) {
        let has_encoding_cache: FxHashMap<String, bool> = owners
            .iter()
            .map(|owner| (folder_name(&owner.job), owner.has_encoding_cache))
            .collect();
        self.recent
            .lock()
            .retain(|(job, _)| has_encoding_cache.contains_key(&folder_name(job)));
        let entries = self.folder.iter().flat_map(fs::read_dir).flatten();
        for entry in entries.flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            match has_encoding_cache.get(&name) {
                Some(false) => _ = fs::remove_dir_all(entry.path().join(ENCODINGS)),
                None if is_folder_name(&name) => _ = fs::remove_dir_all(entry.path()),
                _ => {}
            }
        }
    }
}

fn folder_name(job: &NamedNode) -> String {
    hash([job.as_str()])
}

/// An embedding program may keep files of its own beside the caches.
fn is_folder_name(name: &str) -> bool {
    name.len() == hash([""]).len() && name.bytes().all(|byte| byte.is_ascii_hexdigit())
}

//! Keeps the scores of each job's last run, in memory and, given a folder, between processes. A
//! cache only saves time, so a failure to read or write one is ignored.

pub mod corpus;
mod encodings;
mod file;

use crate::hash::hash;
use encodings::EncodingFolder;
use lru::LruCache;
use oxigraph::model::NamedNode;
use parking_lot::Mutex;
use relweave_engine::reason::ScoreCache;
use rustc_hash::{FxHashMap, FxHashSet};
use std::fs;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

/// The number of jobs whose caches stay in memory.
const IN_MEMORY: NonZeroUsize = NonZeroUsize::new(8).unwrap();
const SCORES: &str = "scores";
const ENCODINGS: &str = "windows";

/// What one run of a job leaves for the next.
#[derive(Default)]
pub struct JobCache {
    pub score_cache: ScoreCache,
    /// A hash of each text that the run read. These are kept in memory only.
    pub texts: FxHashSet<u64>,
}

/// A job whose caches are to be kept.
pub struct CacheOwner {
    pub job: NamedNode,
    pub has_encoding_cache: bool,
}

pub struct Caches {
    folder: Option<PathBuf>,
    recent: Mutex<LruCache<NamedNode, Arc<JobCache>>>,
}

impl Caches {
    pub fn new(folder: Option<PathBuf>) -> Self {
        Self {
            folder,
            recent: Mutex::new(LruCache::new(IN_MEMORY)),
        }
    }

    fn path(&self, job: &NamedNode) -> Option<PathBuf> {
        Some(self.folder.as_ref()?.join(folder_name(job)))
    }

    pub fn in_memory(&self, job: &NamedNode) -> Option<Arc<JobCache>> {
        self.recent.lock().get(job).cloned()
    }

    /// A job's cache from memory or from its folder, or else an empty one.
    pub fn of(&self, job: &NamedNode) -> Arc<JobCache> {
        self.in_memory(job).unwrap_or_else(|| {
            Arc::new(JobCache {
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

    /// Stores the cache of a run. The file is written only if the scores differ from the `old`
    /// ones.
    pub fn keep(&self, job: &NamedNode, old: &ScoreCache, new: JobCache) {
        if !new.score_cache.has_same_pairs(old) {
            _ = self
                .path(job)
                .map(|folder| file::write(&folder, SCORES, &new.score_cache));
        }
        self.recent.lock().put(job.clone(), Arc::new(new));
    }

    pub fn forget(&self, job: &NamedNode) {
        self.recent.lock().pop(job);
        _ = self.path(job).map(fs::remove_dir_all);
    }

    /// Deletes the caches of all other jobs, and the encodings of those owners that no longer use
    /// any.
    pub fn keep_only(&self, owners: &[CacheOwner]) {
        let has_encoding_cache: FxHashMap<String, bool> = owners
            .iter()
            .map(|owner| (folder_name(&owner.job), owner.has_encoding_cache))
            .collect();
        self.recent
            .lock()
            .retain(|job, _| has_encoding_cache.contains_key(&folder_name(job)));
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

/// Whether [`folder_name`] could have made this name. A program that embeds the plugin may keep
/// files of its own beside the caches, and those must not be deleted.
fn is_folder_name(name: &str) -> bool {
    name.len() == hash([""]).len() && name.bytes().all(|byte| byte.is_ascii_hexdigit())
}

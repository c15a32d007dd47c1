//! Files that live in a store's folder only while one operation lasts. A kill leaves them behind,
//! where they take room, and keep text that has since been deleted.

use std::fs;
use std::path::Path;

/// The prefix by which [`sweep`] recognises a temporary folder inside a store's folder.
pub const PREFIX: &str = "relweave-scratch-";

/// Removes what an earlier process left. Call it just after the store is opened: its lock then
/// shows that no other process is at work, and this one has not begun.
pub fn sweep(location: &Path) {
    for entry in fs::read_dir(location).into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        // What cannot be removed now is tried again at the next start.
        if is_bulk_file(&name) {
            _ = fs::remove_file(entry.path());
        } else if name.starts_with(PREFIX) {
            _ = fs::remove_dir_all(entry.path());
        }
    }
}

/// Oxigraph's bulk loader writes these. RocksDB gives them names of its own as it takes them in.
fn is_bulk_file(name: &str) -> bool {
    name.strip_prefix("bulk-")
        .and_then(|rest| rest.strip_suffix(".sst"))
        .is_some_and(|number| number.parse::<u128>().is_ok())
}

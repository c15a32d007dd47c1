//! Finds the files that were loaded before under another path.
//!
//! A file has moved if it is gone and a new one has the same content. Its folder has moved, with the
//! files that were changed or deleted since, if that is gone too and is much like the new one. A folder on
//! a disk that is not mounted is gone as well, so the same names alone are never enough.

use super::inventory::{Inventory, fingerprint, stored_fingerprint};
use crate::reading::Content;
use anyhow::{Result, ensure};
use relweave_plugin::counted;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::io::ErrorKind;
use std::ops::Bound;
use std::path::{Path, PathBuf};

/// A file that cannot be looked at is not gone.
pub fn is_gone(path: &Path) -> bool {
    let kinds = [ErrorKind::NotFound, ErrorKind::NotADirectory];
    (path.symlink_metadata()).is_err_and(|error| kinds.contains(&error.kind()))
}

/// From old paths to new ones. `read` has the files of this load, and `given` is where the user says that the folder was.
pub fn find(
    inventory: &Inventory,
    read: &HashMap<&Path, &Content>,
    folders: &[PathBuf],
    given: Option<PathBuf>,
    notes: &mut Vec<String>,
) -> Result<HashMap<PathBuf, PathBuf>> {
    let in_folder = |path: &Path| folders.iter().any(|folder| path.starts_with(folder));
    let new: BTreeMap<&Path, &Content> = (read.iter().map(|(&path, &content)| (path, content)))
        .filter(|(path, _)| in_folder(path) && !inventory.files.contains_key(*path))
        .collect();
    let gone = inventory
        .files
        .keys()
        .filter(|path| !new.is_empty() && is_gone(path));
    let gone = Vec::from_iter(gone.map(PathBuf::as_path));
    let same = same_content(inventory, &gone, &new);
    let mut moved: HashMap<PathBuf, PathBuf> = same
        .iter()
        .map(|(&old, &new)| (old.into(), new.into()))
        .collect();

    let candidates = same
        .iter()
        .filter_map(|(old, new)| folder_pair(old, new, &in_folder));
    let mut pairs = Vec::from_iter(BTreeSet::from_iter(candidates));
    pairs.retain(|&(old, new_folder)| {
        let (mut stored, mut common, mut unchanged) = (0, 0, 0);
        for (path, new_path) in relocated(inventory, old, new_folder) {
            stored += 1;
            common += usize::from(!is_gone(&new_path));
            unchanged += usize::from(same.get(path) == Some(&&*new_path));
        }
        let after = new.range::<Path, _>((Bound::Included(new_folder), Bound::Unbounded));
        let loaded = after
            .take_while(|(path, _)| path.starts_with(new_folder))
            .count();
        2 * unchanged >= common && 2 * common >= stored.min(loaded)
    });
    if let (Some(old), [folder]) = (&given, folders) {
        let is_known = relocated(inventory, old, folder).next().is_some();
        ensure!(
            is_known,
            "the store has nothing from {}; leave --moved-from out",
            old.display()
        );
        pairs.insert(0, (old, folder));
    }
    for (old, new_folder) in pairs {
        for (path, new_path) in relocated(inventory, old, new_folder) {
            moved.entry(path.into()).or_insert(new_path);
        }
    }

    if let Some((old, new)) = moved.iter().min() {
        let count = counted(moved.len(), "file");
        notes.push(format!("{count} had moved, such as {old:?} to {new:?}"));
    }
    let names: HashSet<_> = new.keys().filter_map(|path| path.file_name()).collect();
    let mut strays = gone
        .iter()
        .filter(|path| !moved.contains_key(**path) && !in_folder(path));
    if let Some(stray) =
        strays.find(|path| path.file_name().is_some_and(|name| names.contains(name)))
    {
        notes.push(format!(
            "warning: the store also has {stray:?}, whose file has gone; if this folder was there before, load it with --moved-from"
        ));
    }
    Ok(moved)
}

/// Of several new files with an old one's content, one with its name is taken.
fn same_content<'a>(
    inventory: &Inventory,
    gone: &[&'a Path],
    new: &BTreeMap<&'a Path, &Content>,
) -> HashMap<&'a Path, &'a Path> {
    let mut by_content = HashMap::<_, BTreeMap<_, &Path>>::new();
    for (path, content) in new.iter().filter(|_| !gone.is_empty()) {
        let alike = by_content.entry(fingerprint(content)).or_default();
        alike.entry(path.file_name()).or_insert(path);
    }
    let pairs = gone.iter().filter_map(|&old| {
        let alike = by_content.get(&stored_fingerprint(&inventory.files[old]))?;
        Some((old, *alike.get(&old.file_name()).or(alike.values().next())?))
    });
    pairs.collect()
}

/// The outermost folder whose move would take the file from `old` to `new`, and its new path.
fn folder_pair<'a>(
    old: &'a Path,
    new: &'a Path,
    in_folder: &impl Fn(&Path) -> bool,
) -> Option<(&'a Path, &'a Path)> {
    let up = |&(old, new): &(&'a Path, &'a Path)| {
        let parents = (old.parent()?, new.parent()?);
        (old.file_name() == new.file_name() && is_gone(parents.0) && in_folder(parents.1))
            .then_some(parents)
    };
    std::iter::successors(up(&(old, new)), up).last()
}

/// The store's files under `old`, each with the same path under `new`.
fn relocated<'a>(
    inventory: &'a Inventory,
    old: &'a Path,
    new: &'a Path,
) -> impl Iterator<Item = (&'a Path, PathBuf)> {
    let after = inventory
        .files
        .range::<Path, _>((Bound::Included(old), Bound::Unbounded));
    after.map_while(move |(path, _)| Some((&**path, new.join(path.strip_prefix(old).ok()?))))
}

//! What a load replaces: the earlier content of its files, also under the paths that they had before a
//! move, and with `--sync` that of the files that have gone. RDF files replace nothing.
//!
//! A document is found again by its IRI, which is its file's URL. A table's rows may have any IRI, so each
//! triple from a table has a *record*: `<row> rw:loadedFrom <file#columns-value>`, where the last two are
//! hashes. A triple goes with its last record, and one that the user had before gets none.

mod inventory;
mod moves;

use super::Content;
use super::addresses::{file_iri, resolved};
use super::format::Format;
use crate::store_options::Target;
use anyhow::{Context, Result, ensure};
use inventory::{Entry, Inventory, Record, Values};
use moves::is_gone;
use oxigraph::model::{GraphName, NamedNode, NamedOrBlankNode, Triple};
use relweave_plugin::counted;
use relweave_plugin::terms::schema;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

#[derive(Default, clap::Args)]
pub struct Reloading {
    /// Also remove the documents and rows of these folders whose files have gone
    #[arg(long)]
    pub(super) sync: bool,
    /// Where the folder was when it was last loaded, if too much has changed for that to be seen
    #[arg(long, value_name = "DIR")]
    moved_from: Option<PathBuf>,
}

/// A document or table that is being loaded.
pub(super) struct File {
    /// Absolute, and none for standard input.
    pub path: Option<PathBuf>,
    pub content: Content,
}

#[derive(Default)]
pub(super) struct Changes {
    pub removed: HashSet<Triple>,
    pub added: Vec<Triple>,
    /// For the user.
    pub notes: Vec<String>,
}

/// What becomes of the entries that the store has.
#[derive(Default)]
struct Fates<'a> {
    kept: Vec<&'a Entry>,
    /// Each with its file and, if it lives on because that file moved and was not read, the file's new path.
    removed: Vec<(&'a Path, &'a Entry, Option<&'a Path>)>,
    /// The files of the folders that are not there any more.
    gone: BTreeSet<&'a Path>,
}

impl Reloading {
    pub(super) fn check(&self, folders: &[PathBuf]) -> Result<()> {
        ensure!(
            !self.sync || !folders.is_empty(),
            "--sync needs a folder in --file"
        );
        ensure!(
            self.moved_from.is_none() || folders.len() == 1,
            "--moved-from needs one folder in --file"
        );
        Ok(())
    }

    pub(super) fn changes(
        &self,
        target: &Target,
        graph: &GraphName,
        files: &[File],
        folders: &[PathBuf],
        format: Option<Format>,
    ) -> Result<Changes> {
        let mut inventory = Inventory::default();
        if !folders.is_empty() {
            inventory.add_documents(target, graph, format)?;
        }
        if !folders.is_empty()
            || files
                .iter()
                .any(|file| matches!(file.content, Content::Table { .. }))
        {
            inventory.add_rows(target, graph)?;
        }
        let read: HashMap<&Path, &Content> = files
            .iter()
            .filter_map(|file| Some((file.path.as_deref()?, &file.content)))
            .collect();
        let old_folder = self
            .moved_from
            .as_deref()
            .map(|folder| resolved(folder).context("--moved-from is no path"));
        let mut changes = Changes::default();
        let moved = moves::find(
            &inventory,
            &read,
            folders,
            old_folder.transpose()?,
            &mut changes.notes,
        )?;
        let fates = self.fates(&inventory, &read, folders, &moved);
        if let Some(first) = fates.gone.first() {
            let (count, first) = (counted(fates.gone.len(), "file"), first.display());
            changes.notes.push(match self.sync {
                true => format!("removed the content of {count} that had gone, such as {first:?}"),
                false => format!("warning: the store keeps the content of {count} that had gone, such as {first:?}; --sync removes it"),
            });
        }

        let new = files.iter().flat_map(|file| file.content.triples());
        let old = fates.removed.iter().map(|(_, entry, _)| &entry.subject);
        let values = Values::fetch(target, graph, new.map(|triple| &triple.subject).chain(old))?;
        changes.remove(&fates, &values);
        changes.add(files, &inventory, &values);
        for triple in &changes.added {
            changes.removed.remove(triple);
        }
        Ok(changes)
    }

    fn fates<'a>(
        &self,
        inventory: &'a Inventory,
        read: &HashMap<&Path, &Content>,
        folders: &[PathBuf],
        moved: &'a HashMap<PathBuf, PathBuf>,
    ) -> Fates<'a> {
        let mut fates = Fates::default();
        for (old_path, entries) in &inventory.files {
            let path = moved.get(old_path).unwrap_or(old_path);
            let content = read.get(&**path);
            let in_folder = folders.iter().any(|folder| path.starts_with(folder));
            let has_gone = in_folder && content.is_none() && is_gone(path);
            fates.gone.extend(has_gone.then_some(&**path));
            let columns = content.and_then(|content| Record::columns_of(content));
            for entry in entries {
                let is_read_again = content.is_some()
                    && (self.sync && in_folder
                        || entry.record.as_ref().map(|record| &record.columns) == columns.as_ref());
                let is_superseded = path != old_path && inventory.files.contains_key(path);
                if is_read_again || is_superseded || has_gone && self.sync {
                    fates.removed.push((old_path, entry, None));
                } else if path != old_path {
                    fates.removed.push((old_path, entry, Some(path)));
                } else {
                    fates.kept.push(entry);
                }
            }
        }
        fates
    }
}

impl Changes {
    fn remove(&mut self, fates: &Fates, values: &Values) {
        let kept: HashSet<_> = fates
            .kept
            .iter()
            .filter_map(|entry| entry.claim())
            .collect();
        for &(path, entry, new_path) in &fates.removed {
            let is_shared = entry.claim().is_some_and(|claim| kept.contains(&claim));
            let record = entry
                .record
                .as_ref()
                .and_then(|record| record.triple(&entry.subject, path));
            self.removed.extend(record);
            self.removed
                .extend(values.of(entry).filter(|_| !is_shared).cloned());
            let Some(new_path) = new_path else { continue };
            let subject = renamed(&entry.subject, path, new_path).unwrap_or(entry.subject.clone());
            self.added.extend(
                entry
                    .record
                    .as_ref()
                    .and_then(|record| record.triple(&subject, new_path)),
            );
            self.added.extend(values.of(entry).map(|triple| Triple {
                subject: subject.clone(),
                ..triple.clone()
            }));
        }
    }

    fn add(&mut self, files: &[File], inventory: &Inventory, values: &Values) {
        let recorded: HashSet<_> = inventory
            .files
            .values()
            .flatten()
            .filter_map(Entry::claim)
            .collect();
        for File { path, content } in files {
            self.added.extend_from_slice(content.triples());
            if let Content::Document(document) = content {
                let old = values.about(&document.subject);
                self.removed
                    .extend(old.filter(|old| old.predicate == schema::TEXT[0]).cloned());
            }
            let Some(path) = path else { continue };
            for (triple, record) in Record::all_of(content) {
                let is_users =
                    values.has(triple) && !recorded.contains(&(&triple.subject, &*record.value));
                self.added
                    .extend(record.triple(&triple.subject, path).filter(|_| !is_users));
            }
        }
    }
}

/// None for an IRI that does not come from its file's URL.
fn renamed(subject: &NamedOrBlankNode, from: &Path, to: &Path) -> Option<NamedOrBlankNode> {
    let NamedOrBlankNode::NamedNode(iri) = subject else {
        return None;
    };
    let fragment = iri.as_str().strip_prefix(file_iri(from)?.as_str())?;
    let renamed = NamedNode::new(format!("{}{fragment}", file_iri(to)?.as_str()));
    Some(renamed.ok()?.into())
}

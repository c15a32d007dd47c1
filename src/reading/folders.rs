//! Lists the files of a load.

use super::format::Format;
use super::source::{extension, format_of};
use anyhow::{Result, anyhow, bail, ensure};
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

pub struct Input {
    /// None for standard input.
    pub path: Option<PathBuf>,
    pub format: Format,
    /// Whether a fault in it leaves the rest of the load standing, as it does for most files of a folder.
    pub is_optional: bool,
}

#[derive(Default)]
pub struct Listing {
    pub inputs: Vec<Input>,
    /// As absolute paths without links.
    pub folders: Vec<PathBuf>,
    /// Why some files of the folders are left out.
    pub skipped: Vec<anyhow::Error>,
}

impl Listing {
    /// No path stands for standard input.
    pub fn new(paths: &[PathBuf], format: Option<Format>) -> Result<Self> {
        let mut listing = Self::default();
        let paths = paths.iter().map(|path| Some(&**path));
        for path in paths.clone().chain((paths.len() == 0).then_some(None)) {
            match path {
                Some(folder) if folder.is_dir() => listing.add_folder(folder, format)?,
                Some(absent) if absent.try_exists().is_ok_and(|exists| !exists) => {
                    bail!("there is no file or folder {}", absent.display())
                }
                path => listing.inputs.push(Input {
                    path: path.map(Into::into),
                    format: format_of(path, format)?,
                    is_optional: false,
                }),
            }
        }
        Ok(listing)
    }

    fn add_folder(&mut self, folder: &Path, format: Option<Format>) -> Result<()> {
        self.folders.push(folder.canonicalize()?);
        let entries = WalkDir::new(folder).min_depth(1).sort_by_file_name();
        for entry in entries.into_iter().filter_entry(|entry| !is_ignored(entry)) {
            match entry {
                Ok(entry) if entry.file_type().is_dir() => {}
                Ok(entry) => match input(&entry, format) {
                    Ok(input) => self.inputs.push(input),
                    Err(cause) if entry.depth() == 1 && is_part(entry.path()) => return Err(cause),
                    Err(cause) => self.skipped.push(cause),
                },
                Err(cause) => self.skipped.push(anyhow!(cause)),
            }
        }
        Ok(())
    }
}

/// Hidden files, the lock files of Word and Excel, a cluster job's mark, and stores.
fn is_ignored(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    let has = |file| entry.path().join(file).exists();
    name.starts_with('.')
        || name.starts_with("~$")
        || name == "_SUCCESS"
        || entry.file_type().is_dir() && has("CURRENT") && has("LOCK")
}

/// Whether it is a part of a cluster job's output.
fn is_part(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with("part-") && name.ends_with(".nq")
}

fn input(entry: &DirEntry, given: Option<Format>) -> Result<Input> {
    let (path, name) = (entry.path(), entry.path().display());
    ensure!(
        entry.file_type().is_file(),
        "{name} is a link or a special file, which is read only if --file names it"
    );
    ensure!(
        !is_part(path) || path.with_file_name("_SUCCESS").exists(),
        "{name} is from a cluster job that has not finished: its folder has no _SUCCESS"
    );
    ensure!(
        given.is_some() || !matches!(extension(path).as_deref(), Some("json" | "xml")),
        "{name} need not be RDF, so it is read only if --file names it"
    );
    Ok(Input {
        path: Some(path.into()),
        format: format_of(Some(path), given)?,
        is_optional: !is_part(path),
    })
}

//! Loads files into a store.

use super::{Content, Reading, Source, file_url};
use crate::files::extension;
use anyhow::{Context, Result, ensure};
use oxigraph::io::RdfParser;
use oxigraph::model::Quad;
use oxigraph::store::Store;
use relweave_plugin::arguments::open_file;
use relweave_plugin::{Additions, Relweave};

use std::path::{Path, PathBuf};

impl Reading {
    /// Loads all files in one commit or, if one has an error, none. With no file it reads standard input.
    /// Returns the number of quads read.
    pub fn load(&self, relweave: &Relweave, files: &[PathBuf]) -> Result<usize> {
        ensure!(
            self.base.is_none() || files.iter().filter(|file| self.is_text(file)).count() < 2,
            "--base names one document; load text files one by one, or leave it out"
        );
        let files = files
            .iter()
            .map(|path| with_parts(path))
            .collect::<Result<Vec<_>>>()?
            .concat();
        let paths = files
            .iter()
            .map(|path| Some(path.as_path()))
            .chain(files.is_empty().then_some(None));
        // The texts come first, because they decide how all is committed.
        let (texts, graphs): (Vec<_>, Vec<_>) =
            paths.partition(|path| self.is_text(path.unwrap_or(Path::new(""))));
        let documents = self.quads(texts).collect::<Result<Vec<_>>>()?;
        let outdated = outdated_texts(relweave.store(), &documents)?;
        let mut count = 0;
        let quads = self.quads(graphs).chain(documents.into_iter().map(Ok));
        let quads = quads.inspect(|_| count += 1);
        if outdated.is_empty() {
            add_in_bulk(relweave, quads)?;
        } else {
            // The bulk loader cannot remove anything.
            let quads = quads.collect::<Result<Vec<_>>>()?;
            relweave.write(|transaction| {
                outdated.iter().for_each(|text| transaction.remove(text));
                transaction.extend(&quads);
                Ok(())
            })?;
        }
        Ok(count)
    }

    /// Each file is opened when its turn comes.
    fn quads(&self, paths: Vec<Option<&Path>>) -> impl Iterator<Item = Result<Quad>> {
        paths.into_iter().flat_map(|path| match self.file(path) {
            Ok(Content::Graph(quads)) => quads,
            Ok(Content::Document(quad)) => Box::new(std::iter::once(Ok(quad))),
            Err(error) => Box::new(std::iter::once(Err(error))),
        })
    }

    fn file(&self, path: Option<&Path>) -> Result<Content> {
        let (reader, name) = open_file(path)?;
        let url = path.and_then(file_url);
        let source = Source {
            reader,
            name,
            extension: path.and_then(extension),
            url,
        };
        self.content(source, RdfParser::rename_blank_nodes)
    }
}

/// The bulk loader shows nothing until it commits, and cleans up if it is dropped.
fn add_in_bulk(relweave: &Relweave, quads: impl Iterator<Item = Result<Quad>>) -> Result<()> {
    let mut additions = Additions::default();
    let quads = quads.inspect(|quad| quad.iter().for_each(|quad| additions.note(quad)));
    let mut loader = relweave.store().bulk_loader();
    loader.load_ok_quads::<_, anyhow::Error>(quads)?;
    let has_output = additions.has_results();
    relweave.check_additions(additions)?;
    loader.commit()?;
    if has_output {
        relweave.merge_outputs().context(
            "the files were loaded, but some facts may be candidates too; load them again",
        )?;
    }
    Ok(())
}

/// A text file that is loaded again has been corrected, and its old text must go.
fn outdated_texts(store: &Store, documents: &[Quad]) -> Result<Vec<Quad>> {
    let mut outdated = Vec::new();
    for document in documents {
        for stored in store.quads_for_pattern(
            Some(document.subject.as_ref()),
            Some(document.predicate.as_ref()),
            None,
            Some(document.graph_name.as_ref()),
        ) {
            outdated.extend(Some(stored?).filter(|stored| stored != document));
        }
    }
    Ok(outdated)
}

/// A file itself, or the parts of the folder that a cluster job has finished.
fn with_parts(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let name = path.display();
    let files = path.read_dir()?.map(|entry| Ok(entry?.path()));
    let mut parts = files.collect::<Result<Vec<_>>>()?;
    parts.retain(|part| part.extension().is_some_and(|extension| extension == "nq"));
    ensure!(
        path.join("_SUCCESS").exists() && !parts.is_empty(),
        "{name} is a folder, and not one that a cluster job has finished; name the files in it"
    );
    Ok(parts)
}

//! Loads files into a store.

use super::{Content, Reading, Source, file_url};
use crate::files::extension;
use anyhow::{Result, ensure};
use oxigraph::io::RdfParser;
use oxigraph::model::Quad;
use oxigraph::store::Store;
use relweave_plugin::Relweave;
use relweave_plugin::arguments::open_file;
use relweave_plugin::terms::rw;
use std::path::{Path, PathBuf};

impl Reading {
    /// Loads all files or, if one has an error, none. With no file it reads standard input.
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
        let mut documents = Vec::new();
        let quads = paths.flat_map(|path| match self.file(path) {
            Ok(Content::Graph(quads)) => quads,
            Ok(Content::Document(quad)) => {
                documents.push(quad);
                Box::new(std::iter::empty())
            }
            Err(error) => Box::new(std::iter::once(Err(error))),
        });
        let mut count = 0;
        let mut orders = Vec::new();
        let quads = quads.inspect(|quad| {
            count += 1;
            let is_order = |quad: &&Quad| {
                [rw::REVIEW, rw::JOBS]
                    .iter()
                    .any(|&graph| quad.graph_name == graph.into())
            };
            orders.extend(quad.iter().filter(is_order).cloned());
        });
        // The bulk loader shows nothing until it commits, and cleans up if it is dropped.
        let mut loader = relweave.store().bulk_loader();
        loader.load_ok_quads::<_, anyhow::Error>(quads)?;
        relweave.check_additions(orders)?;
        loader.commit()?;
        replace_texts(relweave.store(), &documents)?;
        Ok(count + documents.len())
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

/// A text file that is loaded again has been corrected, and its old text must go.
fn replace_texts(store: &Store, documents: &[Quad]) -> Result<()> {
    let mut transaction = store.start_transaction()?;
    for document in documents {
        let old = transaction.quads_for_pattern(
            Some(document.subject.as_ref()),
            Some(document.predicate.as_ref()),
            None,
            Some(document.graph_name.as_ref()),
        );
        for old in old.collect::<Result<Vec<_>, _>>()? {
            transaction.remove(&old);
        }
        transaction.insert(document);
    }
    Ok(transaction.commit()?)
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

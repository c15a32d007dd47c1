//! One load, from the paths on the command line to the commit.

use super::addresses::resolved;
use super::commit::commit;
use super::converter::try_xml;
use super::folders::{Input, Listing};
use super::format::Format;
use super::reloading::File;
use super::source::Source;
use super::{Content, Quads, Reading, Reloading, warn};
use crate::errors::message;
use crate::store_options::Target;
use anyhow::{Context, Result, ensure};
use oxigraph::io::RdfFormat;
use oxigraph::model::{BlankNode, Triple};
use rayon::prelude::*;
use relweave_plugin::counted;
use sha2::{Digest, Sha256};
use std::path::PathBuf;

/// A file that is ready to be loaded.
enum Ready {
    /// It is streamed into the store. `scope` is the start of the labels of its blank nodes.
    Graph {
        format: RdfFormat,
        scope: String,
    },
    Converted(Content, Vec<String>),
}

impl Reading {
    /// Loads all files in one commit and returns the number of quads read. With no path it reads
    /// standard input. An error in a file that `paths` names directly, or in a part of a cluster job's
    /// output, loads nothing. Any other file in a folder is *optional*: if bad, it is reported and skipped.
    pub fn load(&self, target: &Target, paths: &[PathBuf], reloading: &Reloading) -> Result<usize> {
        let Listing {
            inputs,
            folders,
            mut skipped,
        } = Listing::new(paths, self.format)?;
        reloading.check(&folders)?;
        // A document from a folder counts as two, so that `--base` is refused even if it is the only one.
        let documents = inputs.iter().filter(|input| input.format.is_document());
        ensure!(
            self.base.is_none()
                || documents
                    .map(|input| 1 + usize::from(input.is_optional))
                    .sum::<usize>()
                    < 2,
            "--base names one document; load documents one by one, or leave it out"
        );
        let ready: Vec<_> = inputs.par_iter().map(|input| self.ready(input)).collect();
        let (mut graphs, mut files) = (Vec::new(), Vec::new());
        for (input, ready) in inputs.iter().zip(ready) {
            match ready {
                Ok(Ready::Graph { format, scope }) => graphs.push((input, format, scope)),
                Ok(Ready::Converted(content, warnings)) => {
                    warnings.into_iter().for_each(warn);
                    let path = input.path.as_deref().and_then(resolved);
                    files.push(File { path, content });
                }
                Err(cause) if input.is_optional => skipped.push(cause),
                Err(cause) => return Err(cause),
            }
        }
        for cause in &skipped {
            warn(format_args!("skipped a file: {}", message(cause)));
        }
        let read = graphs.len() + files.len();
        ensure!(
            read > 0 || reloading.sync,
            "there is no file that can be loaded in {}",
            paths[0].display()
        );

        let tables = files.iter().filter_map(|file| match &file.content {
            Content::Table { columns, .. } => Some(&**columns),
            Content::Document(_) => None,
        });
        self.columns.warn_of_unused(&Vec::from_iter(tables));

        let graph = self.graph();
        let changes = reloading.changes(target, &graph, &files, &folders, self.format)?;
        let in_graph = |triple: Triple| triple.in_graph(graph.clone());
        let removed = Vec::from_iter(changes.removed.into_iter().map(in_graph));
        // Each file is opened when its turn comes.
        let streamed = graphs
            .into_iter()
            .flat_map(|(input, format, scope)| -> Quads {
                let source = Source::open(input.path.as_deref());
                let quads = source.and_then(|source| self.quads(source, format, &scope, warn));
                quads.unwrap_or_else(|error| Box::new(std::iter::once(Err(error))))
            });
        let mut count = 0;
        let added = streamed
            .map(|quad| quad.context("nothing was loaded"))
            .chain(changes.added.into_iter().map(in_graph).map(Ok));
        commit(target, &removed, added.inspect(|_| count += 1))?;
        if !folders.is_empty() {
            eprintln!(
                "read {}, and skipped {}",
                counted(read, "file"),
                skipped.len()
            );
        }
        changes.notes.iter().for_each(|note| eprintln!("{note}"));
        Ok(count)
    }

    fn ready(&self, input: &Input) -> Result<Ready> {
        let open = || Source::open(input.path.as_deref());
        let Format::Rdf(format) = input.format else {
            let (content, warnings) = self.content(open()?, input.format)?;
            return Ok(Ready::Converted(content, warnings));
        };
        // RDF/XML is first parsed under a memory cap. That is skipped for a pipe, which can be read
        // only once.
        if format == RdfFormat::RdfXml && input.path.as_ref().is_some_and(|path| path.is_file()) {
            try_xml(open()?)?;
        }
        let Some(path) = input.path.as_ref().filter(|_| input.is_optional) else {
            let scope = format!("{:0>24}", BlankNode::default().as_str());
            return Ok(Ready::Graph { format, scope });
        };
        // A file that may be skipped is parsed once as a trial, because its quads cannot be taken
        // out of the commit once they have been streamed into it.
        (self.quads(open()?, format, "trial", drop)?).try_for_each(|quad| quad.map(drop))?;
        // Its blank nodes' labels start with the file's hash, so loading the folder again adds no
        // second copy of them.
        let mut hash = Sha256::new();
        std::io::copy(&mut std::fs::File::open(path)?, &mut hash)?;
        let scope = hex::encode(hash.finalize());
        Ok(Ready::Graph { format, scope })
    }
}

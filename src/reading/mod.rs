//! The files that users bring: RDF, documents and tables, alone or in folders.
//!
//! `folders` lists the files, and `source` opens one. `rdf` streams a graph; `documents` and `tables`
//! turn the others into a few triples, in a process that `converter` starts. `reloading` works out
//! what those replace in the store, and `commit` writes it. `load` runs these steps.

mod addresses;
mod commit;
pub mod converter;
mod documents;
mod folders;
mod format;
mod load;
mod piece;
mod rdf;
mod reloading;
mod source;
mod tables;

pub use addresses::document;
pub use rdf::contexts;
pub use reloading::Reloading;

use crate::files::iri;
use anyhow::{Context, Result};
use converter::Converted;
use encoding_rs::Encoding;
use format::Format;
use oxigraph::model::{GraphName, Literal, NamedNode, Quad, Triple};
use relweave_plugin::terms::schema;
use source::Source;
use tables::Columns;

#[derive(Default, PartialEq, clap::Args)]
pub struct Reading {
    /// The format, where the files' extensions do not give it: ttl, trig, nt, nq, rdf, n3, jsonld, txt, md, html, pdf, docx, csv, tsv, xlsx or jsonl
    #[arg(long, value_parser = Format::named)]
    format: Option<Format>,
    /// The named graph for triples that have none
    #[arg(long, value_name = "IRI", value_parser = iri)]
    graph: Option<NamedNode>,
    /// The base of relative IRIs and of a table's ids, or the IRI of a single document [default: the file's own URL]
    #[arg(long, value_name = "IRI", value_parser = iri)]
    base: Option<NamedNode>,
    /// Skip and count bad lines in N-Triples, N-Quads and JSON Lines, and statements with a bad IRI or language tag in other RDF
    #[arg(long)]
    lenient: bool,
    /// The encoding of text, HTML, CSV and TSV that is not UTF-8, such as windows-1252
    #[arg(long, value_name = "NAME", value_parser = encoding)]
    encoding: Option<String>,
    #[command(flatten)]
    columns: Columns,
}

fn encoding(label: &str) -> Result<String> {
    let encoding = Encoding::for_label_no_replacement(label.as_bytes());
    let encoding = encoding.context("give a name such as windows-1252, macintosh or utf-16le")?;
    Ok(encoding.name().into())
}

type Quads = Box<dyn Iterator<Item = Result<Quad>>>;

/// What a file that is not RDF adds to a store.
enum Content {
    Document(Triple),
    Table {
        /// Names the columns that were read. One table may be loaded several times, by different ones.
        columns: String,
        triples: Vec<Triple>,
    },
}

impl Content {
    fn triples(&self) -> &[Triple] {
        match self {
            Self::Document(triple) => std::slice::from_ref(triple),
            Self::Table { triples, .. } => triples,
        }
    }
}

impl Reading {
    fn graph(&self) -> GraphName {
        let named = self.graph.clone();
        named.map_or(GraphName::DefaultGraph, Into::into)
    }

    /// Reads a document or a table. The warnings say what was left out of it.
    fn content(&self, source: Source, format: Format) -> Result<(Content, Vec<String>)> {
        let (name, url) = (source.name.clone(), source.url.clone());
        let (converted, warnings) = converter::convert(source, format, self)?;
        let content = match converted {
            Converted::Text(text) => {
                let document = self.base.clone().or(url);
                let document = document
                    .with_context(|| format!("give --base, to name the document in {name}"))?;
                Content::Document(Triple::new(document, schema::TEXT[0], Literal::from(text)))
            }
            Converted::Sheets(sheets) => {
                tables::content(sheets, &name, url.as_ref(), self.base.as_ref())?
            }
        };
        Ok((content, warnings))
    }
}

fn warn(message: impl std::fmt::Display) {
    let message = crate::errors::message(&anyhow::anyhow!("{message}"));
    eprintln!("warning: {message}");
}

//! The files that users bring: RDF, plain text and Markdown, gzipped or not.

mod load;
mod markdown;
mod piece;

use crate::files::{extension, iri, rdf_format};
use anyhow::{Context, Result, anyhow, bail};
use oxigraph::io::{RdfParseError, RdfParser};
use oxigraph::model::{GraphName, Literal, NamedNode, Quad};
use relweave_plugin::arguments::text_of;
use relweave_plugin::format::check_quad;
use relweave_plugin::limits::DOCUMENT_BYTES;
use relweave_plugin::terms::schema;
use std::io::Read;
use std::path::Path;
use url::Url;

const PLAIN: [&str; 2] = ["txt", "text"];
const MARKDOWN: [&str; 2] = ["md", "markdown"];

fn is_text_format(name: &str) -> bool {
    [PLAIN, MARKDOWN]
        .as_flattened()
        .contains(&&*name.to_lowercase())
}

#[derive(Default, PartialEq, clap::Args)]
pub struct Reading {
    /// The format, where the files' extensions do not give it: ttl, trig, nt, nq, rdf, n3, jsonld, txt or md
    #[arg(long)]
    format: Option<String>,
    /// The named graph for triples that have none
    #[arg(long, value_name = "IRI", value_parser = iri)]
    graph: Option<NamedNode>,
    /// The base of relative IRIs, or the IRI of a text file's document [default: the file's own URL]
    #[arg(long, value_name = "IRI", value_parser = iri)]
    base: Option<NamedNode>,
    /// Do not check IRIs and language tags
    #[arg(long)]
    lenient: bool,
}

type Quads = Box<dyn Iterator<Item = Result<Quad>>>;

struct Source {
    reader: Box<dyn Read>,
    /// For messages.
    name: String,
    extension: Option<String>,
    url: Option<Url>,
}

enum Content {
    Graph(Quads),
    Document(Quad),
}

impl Reading {
    fn is_text(&self, path: &Path) -> bool {
        self.format
            .clone()
            .or_else(|| extension(path))
            .is_some_and(|format| is_text_format(&format))
    }

    fn content(&self, source: Source, adjusted: fn(RdfParser) -> RdfParser) -> Result<Content> {
        let Source {
            reader,
            name,
            extension,
            url,
        } = source;
        let Some(format) = self.format.clone().or(extension) else {
            bail!("the format of {name} is not known; give --format")
        };
        let base = self.base.clone().or_else(|| as_iri(&url?));
        let graph = self
            .graph
            .clone()
            .map_or(GraphName::DefaultGraph, Into::into);
        if is_text_format(&format) {
            let document =
                base.with_context(|| format!("give --base, to name the document in {name}"))?;
            let mut text = text_of(reader, &name, DOCUMENT_BYTES)?;
            if MARKDOWN.contains(&&*format.to_lowercase()) {
                text = markdown::plain(&text);
            }
            return Ok(Content::Document(Quad::new(
                document,
                schema::TEXT[0],
                Literal::from(text),
                graph,
            )));
        }
        let format = rdf_format(&format).ok().with_context(|| format!("{name} is neither RDF nor text; convert it, or give --format ttl, trig, nt, nq, rdf, n3, jsonld, txt or md"))?;
        let mut parser = adjusted(RdfParser::from_format(format)).with_default_graph(graph);
        if let Some(base) = base {
            parser = parser.with_base_iri(base.as_str())?;
        }
        if self.lenient {
            parser = parser.lenient();
        }
        let explained = move |error| match error {
            RdfParseError::Io(error) => anyhow!("cannot read {name}: {error}"),
            RdfParseError::Syntax(error) => anyhow!(error).context(format!(
                "{name} is not valid {format}, so nothing was loaded"
            )),
        };
        Ok(Content::Graph(Box::new(parser.for_reader(reader).map(
            move |quad| {
                let quad = quad.map_err(&explained)?;
                check_quad(&quad)?;
                Ok(quad)
            },
        ))))
    }
}

fn file_url(path: &Path) -> Option<Url> {
    Url::from_file_path(path.canonicalize().ok()?).ok()
}

/// The IRI that a text file is loaded under.
pub fn document(path: &Path) -> Option<NamedNode> {
    as_iri(&file_url(path)?)
}

/// URLs may hold these characters, and IRIs may not.
fn as_iri(url: &Url) -> Option<NamedNode> {
    let escaped = ["[", "]", "|", "^"].iter().fold(url.to_string(), |url, c| {
        url.replace(c, &format!("%{:X}", c.as_bytes()[0]))
    });
    NamedNode::new(escaped).ok()
}

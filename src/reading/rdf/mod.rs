//! Streams the quads of an RDF file.

pub mod contexts;
mod lenient;

use super::source::Source;
use super::{Quads, Reading};
use crate::files::decoded;
use anyhow::{Result, anyhow};
use oxigraph::io::{RdfFormat, RdfParseError, RdfParser};
use oxigraph::model::{BlankNode, GraphName, NamedOrBlankNode, Term};
use relweave_plugin::format::check_quad;
use std::collections::HashMap;
use std::io::Read;
use std::sync::{Arc, OnceLock};

pub fn has_line_for_each_quad(format: RdfFormat) -> bool {
    matches!(format, RdfFormat::NTriples | RdfFormat::NQuads)
}

impl Reading {
    /// Blank nodes get labels that start with `scope`, so files with different scopes share none. A file
    /// that is read again with the same scope gets the same labels. `on_skips` is told, at the end, what
    /// `--lenient` skipped.
    pub(super) fn quads(
        &self,
        source: Source,
        format: RdfFormat,
        scope: &str,
        on_skips: fn(String),
    ) -> Result<Quads> {
        let Source { reader, name, url } = source;
        let mut parser = RdfParser::from_format(format).with_default_graph(self.graph());
        if let Some(base) = self.base.as_ref().or(url.as_ref()) {
            parser = parser.with_base_iri(base.as_str())?;
        }
        let reader = decoded(reader);
        let quads = match self.lenient {
            true if has_line_for_each_quad(format) => {
                lenient::lines(parser, reader, name, on_skips)
            }
            true => {
                let quads = parsed(parser.lenient(), reader, name.clone(), true);
                lenient::statements(quads, name, on_skips)
            }
            false => parsed(parser, reader, name, false),
        };
        let checked = quads.map(|quad| {
            let quad = quad?;
            check_quad(&quad)?;
            Ok(quad)
        });
        Ok(with_labels(Box::new(checked), scope, format))
    }
}

fn parsed(parser: RdfParser, reader: impl Read + 'static, name: String, is_lenient: bool) -> Quads {
    let format = parser.format();
    let advice = match (is_lenient, format) {
        (false, _) if has_line_for_each_quad(format) => " (--lenient skips bad lines)",
        (false, _) => " (--lenient skips statements with a bad IRI or language tag)",
        (true, RdfFormat::Turtle) => {
            " (if each line is a whole triple, --format nt skips bad ones)"
        }
        (true, _) => "",
    };
    // The parser would call the file invalid, which it is not.
    let refusal = Arc::new(OnceLock::new());
    let noted = refusal.clone();
    let quads = parser.for_reader(reader).with_document_loader(move |url| {
        contexts::load(url).inspect_err(|error| _ = noted.set(error.to_string()))
    });
    Box::new(quads.map(move |quad| {
        quad.map_err(|error| match (error, refusal.get()) {
            (_, Some(refusal)) => anyhow!("cannot read {name}: {refusal}"),
            (RdfParseError::Io(error), _) => anyhow!("cannot read {name}: {error}"),
            (RdfParseError::Syntax(error), _) => {
                anyhow!(error).context(format!("{name} is not valid {format}{advice}"))
            }
        })
    }))
}

fn with_labels(quads: Quads, scope: &str, format: RdfFormat) -> Quads {
    let (scope, mut numbers) = (format!("{scope:.24}"), HashMap::new());
    // A parser draws the labels of anonymous nodes at random. The formats by lines have none, and a
    // cluster reads those in parts.
    let mut label = move |node: &mut BlankNode| {
        let next = numbers.len();
        *node = BlankNode::new_unchecked(match has_line_for_each_quad(format) {
            true => format!("{scope}-{}", node.as_str()),
            false => format!("{scope}-{}", numbers.entry(node.clone()).or_insert(next)),
        });
    };
    Box::new(quads.map(move |quad| {
        let mut quad = quad?;
        if let NamedOrBlankNode::BlankNode(node) = &mut quad.subject {
            label(node);
        }
        if let Term::BlankNode(node) = &mut quad.object {
            label(node);
        }
        if let GraphName::BlankNode(node) = &mut quad.graph_name {
            label(node);
        }
        Ok(quad)
    }))
}

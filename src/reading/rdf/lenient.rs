//! `--lenient`: skips and counts what is bad in a dump.

use crate::reading::Quads;
use anyhow::{Context, Result, anyhow, ensure};
use oxigraph::io::RdfParser;
use oxigraph::model::{GraphName, Literal, NamedNode, NamedNodeRef, NamedOrBlankNode, Quad, Term};
use relweave_plugin::counted;
use std::io::{BufRead, BufReader, Read};

/// A file without line breaks must not fill the memory.
const LINE_BYTES: u64 = 128 << 20;

/// Either quads, or why something was skipped.
type Outcome = Result<Vec<Quad>, String>;

/// Each line is parsed alone, because after an unclosed quote or IRI the parser would lose good lines too.
pub fn lines(
    parser: RdfParser,
    reader: impl Read + 'static,
    name: String,
    on_skips: fn(String),
) -> Quads {
    let (mut reader, mut line, mut number) = (BufReader::new(reader), Vec::new(), 0);
    let file = name.clone();
    let mut next = move || {
        line.clear();
        number += 1;
        let length = (&mut reader).take(LINE_BYTES).read_until(b'\n', &mut line);
        let length = length.with_context(|| format!("cannot read {file}"))? as u64;
        ensure!(
            length < LINE_BYTES,
            "line {number} of {file} is longer than {} MiB",
            LINE_BYTES >> 20
        );
        let quads: Result<_, _> = parser.clone().for_slice(&line).collect();
        let outcome = quads.map_err(|error| {
            // The parser's own line number is always 1.
            let error = error.to_string();
            let cause = error.split_once(": ").map_or(&*error, |(_, cause)| cause);
            format!("line {number}: {cause:.200}")
        });
        Ok((length > 0).then_some(outcome))
    };
    let outcomes = std::iter::from_fn(move || next().transpose());
    counting(outcomes, "bad line", name, on_skips)
}

/// `quads` come from a parser that checks no IRI or language tag. Any other error still ends the file:
/// a parser that goes on in the middle of a statement makes up triples.
pub fn statements(quads: Quads, name: String, on_skips: fn(String)) -> Quads {
    let outcomes = quads.map(|quad| {
        let quad = quad?;
        let checked = check(&quad).map_err(|error| format!("{error:#}"));
        Ok(checked.map(|()| vec![quad]))
    });
    counting(outcomes, "bad statement", name, on_skips)
}

fn check(quad: &Quad) -> Result<()> {
    let check_iri = |iri: NamedNodeRef| {
        let checked = NamedNode::new(iri.as_str()).map(drop);
        checked.map_err(|error| anyhow!("one with <{:.200}>: {error}", iri.as_str()))
    };
    if let NamedOrBlankNode::NamedNode(iri) = &quad.subject {
        check_iri(iri.into())?;
    }
    if let GraphName::NamedNode(iri) = &quad.graph_name {
        check_iri(iri.into())?;
    }
    check_iri(quad.predicate.as_ref())?;
    match &quad.object {
        Term::NamedNode(iri) => check_iri(iri.into()),
        Term::Literal(literal) => match literal.language() {
            Some(tag) => Literal::new_language_tagged_literal("", tag)
                .map(drop)
                .with_context(|| format!("one with the language tag {tag:.40}")),
            None => check_iri(literal.datatype()),
        },
        Term::BlankNode(_) => Ok(()),
    }
}

fn counting(
    mut outcomes: impl Iterator<Item = Result<Outcome>> + 'static,
    noun: &'static str,
    name: String,
    on_skips: fn(String),
) -> Quads {
    let (mut count, mut first, mut waiting) = (0, None, Vec::new().into_iter());
    Box::new(std::iter::from_fn(move || {
        loop {
            if let Some(quad) = waiting.next() {
                return Some(Ok(quad));
            }
            match outcomes.next() {
                Some(Ok(Ok(quads))) => waiting = quads.into_iter(),
                Some(Ok(Err(cause))) => {
                    count += 1;
                    first.get_or_insert(cause);
                }
                Some(Err(error)) => return Some(Err(error)),
                None => {
                    let (count, first) = (counted(count, noun), first.take()?);
                    on_skips(format!("skipped {count} of {name}, such as {first}"));
                    return None;
                }
            }
        }
    }))
}

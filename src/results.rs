//! Writes the results of queries, and graphs, for the command line and the server alike.

use anyhow::{Result, bail};
use oxigraph::io::{RdfFormat, RdfSerializer};
use oxigraph::model::{GraphName, Literal, Quad, Term};
use oxigraph::sparql::results::{QueryResultsFormat, QueryResultsSerializer};
use oxigraph::sparql::{QueryResults, QuerySolution};
use oxigraph::store::Store;
use relweave_plugin::terms::PREFIXES;
use std::io::Write;

#[derive(Clone, Copy)]
pub enum Format {
    Table(QueryResultsFormat),
    Graph(RdfFormat),
}

impl Format {
    pub fn media_type(self) -> &'static str {
        match self {
            Self::Table(format) => format.media_type(),
            Self::Graph(format) => format.media_type(),
        }
    }
}

pub fn rows(results: QueryResults) -> Result<Vec<QuerySolution>> {
    let QueryResults::Solutions(rows) = results else {
        bail!("a SELECT gave no table")
    };
    Ok(rows.collect::<Result<_, _>>()?)
}

pub fn write_results(results: QueryResults, format: Format, output: &mut dyn Write) -> Result<()> {
    match (results, format) {
        (QueryResults::Solutions(solutions), Format::Table(format)) => {
            let mut writer = QueryResultsSerializer::from_format(format)
                .serialize_solutions_to_writer(output, solutions.variables().to_vec())?;
            let safe = |term: &Term| match format {
                QueryResultsFormat::Csv => cell(term),
                _ => term.clone(),
            };
            for solution in solutions {
                let row: Vec<_> = solution?
                    .iter()
                    .map(|(variable, term)| (variable.clone(), safe(term)))
                    .collect();
                writer.serialize(row.iter().map(|(variable, term)| (variable, term)))?;
            }
            writer.finish()?;
        }
        (QueryResults::Boolean(answer), Format::Table(format)) => {
            _ = QueryResultsSerializer::from_format(format)
                .serialize_boolean_to_writer(output, answer)?
        }
        (QueryResults::Graph(triples), Format::Graph(format)) => {
            write_quads(
                triples.map(|triple| Ok(triple?.in_graph(GraphName::DefaultGraph))),
                format,
                output,
            )?;
        }
        (QueryResults::Graph(_), _) => {
            bail!("this query gives a graph; give an RDF format, such as ttl")
        }
        _ => bail!("this query gives a table; give the format csv, tsv, json or xml"),
    }
    Ok(())
}

/// A term as it is written in CSV.
fn cell(term: &Term) -> Term {
    match term {
        // Oxigraph's writer does not quote an IRI that holds a comma. As a literal it reads the same.
        Term::NamedNode(iri) => Literal::from(iri.as_str()).into(),
        Term::Literal(text) if is_formula(text.value()) => {
            Literal::from(format!("'{}", text.value())).into()
        }
        _ => term.clone(),
    }
}

/// Whether a spreadsheet would take it for a formula that calls a function, a program or a file.
/// Documents may come from anyone, so such a cell is escaped. A negative number, a heading such as
/// `== Life ==` and a list item such as `- born in Oslo` are harmless, and do not count.
fn is_formula(text: &str) -> bool {
    let calls = || {
        let named = |(at, _)| text[..at].ends_with(char::is_alphanumeric);
        text.contains('|') || text.contains("'!") || text.match_indices('(').any(named)
    };
    match text.trim_start().chars().next() {
        Some('=') => text.contains(['(', '|', '!', '#']),
        Some('+' | '-' | '@') => calls(),
        _ => false,
    }
}

pub fn write_quads(
    quads: impl Iterator<Item = Result<Quad>>,
    format: RdfFormat,
    output: &mut dyn Write,
) -> Result<()> {
    let serializer = PREFIXES.into_iter().try_fold(
        RdfSerializer::from_format(format),
        |serializer, (name, iri)| serializer.with_prefix(name, iri),
    )?;
    let mut writer = serializer.for_writer(output);
    for quad in quads {
        writer.serialize_quad(&quad?)?;
    }
    writer.finish()?;
    Ok(())
}

/// The triples of one graph, without the graph's name.
pub fn write_graph(
    store: &Store,
    graph: &GraphName,
    format: RdfFormat,
    output: &mut dyn Write,
) -> Result<()> {
    let quads = store.quads_for_pattern(None, None, None, Some(graph.as_ref()));
    write_quads(
        quads.map(|quad| {
            Ok(Quad {
                graph_name: GraphName::DefaultGraph,
                ..quad?
            })
        }),
        format,
        output,
    )
}

use crate::files::{extension, iri, rdf_format, write_output};
use crate::results::{Format, write_results};
use crate::store_options::{EngineOptions, StoreOptions, Target};
use crate::stored::{QUERIES, with_setting};
use anyhow::{Context, Result, ensure};
use clap::builder::PossibleValuesParser;
use oxigraph::io::RdfFormat;
use oxigraph::model::NamedNode;
use oxigraph::sparql::QueryResults;
use oxigraph::sparql::results::QueryResultsFormat;
use relweave_plugin::SparqlOptions;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    store: StoreOptions,
    /// The query [default: standard input]
    #[arg(short, long, group = "text")]
    query: Option<String>,
    /// A file with the query
    #[arg(long, value_name = "FILE", group = "text")]
    query_file: Option<PathBuf>,
    /// One of the stored queries
    #[arg(long, value_name = "NAME", group = "text", value_parser = PossibleValuesParser::new(QUERIES.iter().map(|query| query.0)))]
    stored: Option<String>,
    /// Fill in the query's `VALUES ?NAME { UNDEF }` with an IRI, a literal, a date, a number or a loaded text file. May be repeated
    #[arg(long, value_name = "NAME=TERM")]
    set: Vec<String>,
    /// The base of relative IRIs
    #[arg(long, value_name = "IRI", value_parser = iri, conflicts_with = "endpoint")]
    query_base: Option<NamedNode>,
    /// Where to write the results [default: standard output]
    #[arg(long, value_name = "FILE")]
    results_file: Option<PathBuf>,
    /// csv, tsv, json or xml for a table, and an RDF format for a graph [default: by the file's extension, or else tsv or ttl]
    #[arg(long, value_name = "FORMAT")]
    results_format: Option<String>,
    /// Use the union of all graphs as the default graph
    #[arg(long, conflicts_with = "endpoint")]
    union_default_graph: bool,
    #[command(flatten)]
    engine: EngineOptions,
}

pub fn run(options: &Options) -> Result<()> {
    let stored = QUERIES
        .iter()
        .find(|(name, _)| Some(*name) == options.stored.as_deref())
        .map(|&(_, query)| query);
    let (query, name) = super::sparql_input::read(
        options.query.as_deref().or(stored),
        options.query_file.as_deref(),
        "query",
    )?;
    let query = options
        .set
        .iter()
        .try_fold(query, |query, setting| with_setting(query, setting))?;
    let target = options.store.open_to_read(&options.engine)?;
    let results = match &target {
        Target::Local(relweave) => {
            let how = SparqlOptions {
                base_iri: options.query_base.clone(),
                union_default_graph: options.union_default_graph,
                ..SparqlOptions::default()
            };
            relweave
                .query_with(&query, &how)
                .map_err(crate::errors::named(&name))?
        }
        Target::Remote(endpoint) => {
            ensure!(
                options.engine.model_names().is_empty(),
                "--model is for the server to choose; leave it out with --endpoint"
            );
            endpoint.query(&query)?
        }
    };
    let format = format(
        options
            .results_format
            .clone()
            .or_else(|| extension(options.results_file.as_ref()?)),
        &results,
    )?;
    write_output(options.results_file.as_deref(), |output| {
        write_results(results, format, output)
    })
}

fn format(name: Option<String>, results: &QueryResults) -> Result<Format> {
    Ok(match (name, results) {
        (None, QueryResults::Graph(_)) => Format::Graph(RdfFormat::Turtle),
        (None, _) => Format::Table(QueryResultsFormat::Tsv),
        (Some(name), QueryResults::Graph(_)) => Format::Graph(rdf_format(&name)?),
        (Some(name), _) => Format::Table(
            QueryResultsFormat::from_extension(&name)
                .or(QueryResultsFormat::from_media_type(&name))
                .with_context(|| {
                    format!("{name:?} is no format for a table; give csv, tsv, json or xml")
                })?,
        ),
    })
}

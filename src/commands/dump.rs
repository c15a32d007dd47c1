use crate::files::{extension, iri, rdf_format, write_output};
use crate::results::{write_graph, write_quads};
use crate::store_options::open_store_to_read;
use anyhow::{Result, ensure};
use oxigraph::io::RdfFormat;
use oxigraph::model::GraphName;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Options {
    /// The store's folder
    #[arg(short, long, value_name = "DB")]
    location: PathBuf,
    /// Where to write [default: standard output]
    #[arg(short, long)]
    file: Option<PathBuf>,
    /// nq or trig or, for one graph, also ttl, nt, rdf or jsonld [default: by the file's extension, or else nq]
    #[arg(long)]
    format: Option<String>,
    /// Only this graph: an IRI, or `default`
    #[arg(long, value_name = "IRI", value_parser = graph)]
    graph: Option<GraphName>,
}

fn graph(text: &str) -> Result<GraphName> {
    if text.eq_ignore_ascii_case("default") {
        Ok(GraphName::DefaultGraph)
    } else {
        iri(text).map(Into::into)
    }
}

pub fn run(options: &Options) -> Result<()> {
    let format = options
        .format
        .clone()
        .or_else(|| extension(options.file.as_ref()?));
    let format = format.map_or(Ok(RdfFormat::NQuads), |name| rdf_format(&name))?;
    ensure!(
        options.graph.is_some() || format.supports_datasets(),
        "{format} holds one graph; give --graph, or the format nq or trig"
    );
    let store = open_store_to_read(&options.location)?;
    if let Some(GraphName::NamedNode(name)) = &options.graph {
        ensure!(
            store.contains_named_graph(name)?,
            "the store has no graph {name}"
        );
    }
    write_output(options.file.as_deref(), |output| match &options.graph {
        Some(graph) => write_graph(&store, graph, format, output),
        None => write_quads(store.iter().map(|quad| Ok(quad?)), format, output),
    })
}

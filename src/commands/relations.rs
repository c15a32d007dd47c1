//! Lists the properties that a job would write, and those of the user's that it cannot.

use crate::files::{iri, write_output};
use crate::store_options::{EngineOptions, StoreOptions};
use anyhow::{Result, ensure};
use oxigraph::model::{NamedNode, Term};
use relweave_plugin::Vocabulary;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    store: StoreOptions,
    /// Read only these named graphs
    #[arg(long, value_name = "IRI", value_parser = iri)]
    from_graph: Vec<NamedNode>,
    /// The vocabulary to write: wikidata, schema or dbpedia
    #[arg(long, value_name = "NAME", default_value_t)]
    vocabulary: Vocabulary,
    #[command(flatten)]
    engine: EngineOptions,
}

pub fn run(options: &Options) -> Result<()> {
    ensure!(
        options.store.endpoint.is_none() || options.engine.models.is_empty(),
        "--model is for the server to choose; leave it out with --endpoint"
    );
    let target = options.store.open_to_read(&options.engine)?;
    let graphs = options.from_graph.iter();
    // The order of the words puts the user's own properties last, where a terminal shows them.
    let rows = target.select(&format!(
        "SELECT * {} {{ SERVICE rw:extract {{
           [] rw:relation ?property ; rdfs:label ?label ; rw:understood ?how ; rw:vocabulary '{}'
         }} }} ORDER BY ?how ?label ?property",
        String::from_iter(graphs.map(|graph| format!("FROM {graph} "))),
        options.vocabulary
    ))?;
    write_output(None, |output| {
        for row in &rows {
            let cells = ["property", "label", "how"].map(|name| match row.get(name) {
                Some(Term::Literal(text)) => text.value().replace(char::is_control, " "),
                other => other.map(Term::to_string).unwrap_or_default(),
            });
            writeln!(output, "{}", cells.join("\t"))?;
        }
        Ok(())
    })
}

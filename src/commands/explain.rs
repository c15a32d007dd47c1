use crate::files::{iri, write_output};
use crate::place::{Place, Running};
use crate::stored::term;
use anyhow::{Context, Result};
use oxigraph::model::{NamedNode, Term, Triple};
use oxigraph::sparql::QuerySolution;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    place: Place,
    /// An IRI, with or without <>. Leave all three out to explain every fact
    #[arg(value_parser = iri, requires_all = ["predicate", "object"])]
    subject: Option<NamedNode>,
    /// An IRI, or a short name such as wdt:P19, schema:birthPlace or dbo:birthPlace
    #[arg(value_parser = iri)]
    predicate: Option<NamedNode>,
    /// An IRI, a date or number such as 1815-12-10, or a literal such as '"1815"^^xsd:gYear'
    #[arg(value_parser = object)]
    object: Option<Term>,
}

fn object(text: &str) -> Result<Term> {
    match relweave_plugin::value_literal(text) {
        Some(literal) => Ok(literal.into()),
        None => term(text),
    }
}

pub fn run(options: &Options) -> Result<()> {
    let target = options.place.open(&Running::default(), false)?;
    let select = |query: &str| target.select(query);
    let triples = match (
        options.subject.clone(),
        options.predicate.clone(),
        options.object.clone(),
    ) {
        (Some(subject), Some(predicate), Some(object)) => {
            vec![Triple::new(subject, predicate, object)]
        }
        _ => {
            let triple = |row: &QuerySolution| {
                Triple::from_terms(
                    row.get("s")?.clone(),
                    row.get("p")?.clone(),
                    row.get("o")?.clone(),
                )
                .ok()
            };
            select(include_str!("../../queries/facts.rq"))?
                .iter()
                .filter_map(triple)
                .collect()
        }
    };
    write_output(None, |output| {
        for (index, triple) in triples.iter().enumerate() {
            let explanation = relweave_plugin::explain(triple, &select)?;
            let explanation = explanation.with_context(|| format!("relweave has no fact {triple}; `relweave query --stored facts` lists those that it has"))?;
            write!(output, "{}{explanation}", if index > 0 { "\n" } else { "" })?;
        }
        Ok(())
    })
}

use crate::files::{iri, write_output};
use crate::place::{Place, Running, Target};
use crate::stored::term;
use anyhow::{Context, Result};
use oxigraph::model::{NamedNode, Term, Triple};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    place: Place,
    /// An IRI, with or without <>
    #[arg(value_parser = iri)]
    subject: NamedNode,
    /// An IRI, or a short name such as wdt:P19, schema:birthPlace or dbo:birthPlace
    #[arg(value_parser = iri)]
    predicate: NamedNode,
    /// An IRI, a date or number such as 1815-12-10, or a literal such as '"1815"^^xsd:gYear'
    #[arg(value_parser = object)]
    object: Term,
}

fn object(text: &str) -> Result<Term> {
    match relweave_plugin::value_literal(text) {
        Some(literal) => Ok(literal.into()),
        None => term(text),
    }
}

pub fn run(options: &Options) -> Result<()> {
    let triple = Triple::new(
        options.subject.clone(),
        options.predicate.clone(),
        options.object.clone(),
    );
    let explanation = match options.place.open(&Running::default(), false)? {
        Target::Local(relweave) => relweave.explain(&triple)?,
        Target::Remote(endpoint) => {
            relweave_plugin::explain(&triple, &|query| endpoint.select(query))?
        }
    };
    let explanation = explanation.with_context(|| {
        format!(
            "relweave has no fact {triple}; `relweave query --stored facts` lists those that it has"
        )
    })?;
    write_output(None, |output| Ok(write!(output, "{explanation}")?))
}

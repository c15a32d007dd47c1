//! How the options of a [`Job`] are described, and turned into RDF terms and back.

use super::Job;
use crate::schema::Vocabulary;
use oxigraph::model::vocab::xsd;
use oxigraph::model::{Literal, NamedNode, NamedNodeRef, Term};

/// One of [`Job::OPTIONS`].
pub struct JobOption {
    /// The property that gives it to a job in `rw:jobs`.
    pub property: NamedNodeRef<'static>,
    /// Its name on the command line, without the leading dashes.
    pub flag: &'static str,
    pub help: &'static str,
    pub argument: Argument,
    pub(super) get: fn(&Job) -> Vec<Term>,
    pub(super) set: fn(&mut Job, Vec<Term>) -> Result<(), String>,
}

/// What an option takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument {
    /// Nothing: it is on or off.
    None,
    /// A SPARQL query.
    Query,
    Iri,
    /// Any number of IRIs.
    Iris,
    Number,
    /// One of a few fixed words.
    Name,
    /// The name of a model.
    Model,
}

impl JobOption {
    /// Sets the option from the values of its property. No values give the default. An error is
    /// the rest of a sentence that starts with the option's name, such as "needs a number".
    pub fn set(&self, job: &mut Job, values: Vec<Term>) -> Result<(), String> {
        (self.set)(job, values)
    }
}

/// The type of an option. Its default value is written as no terms.
pub(crate) trait OptionValue: Sized {
    fn to_terms(&self) -> Vec<Term>;
    fn from_terms(terms: Vec<Term>) -> Result<Self, String>;
}

fn needs(kind: &str, given: impl Into<Term>) -> String {
    format!("needs {kind}, not {}", given.into())
}

fn at_most_one(mut terms: Vec<Term>) -> Result<Option<Term>, String> {
    match terms.len() {
        0 | 1 => Ok(terms.pop()),
        count => Err(format!("has {count} values; delete all but one")),
    }
}

fn iri(term: Term) -> Result<NamedNode, String> {
    match term {
        Term::NamedNode(iri) => Ok(iri),
        other => Err(needs("an IRI", other)),
    }
}

/// Parses the one literal among `terms`. `kind` tells the user what `parse` accepts.
fn parse_literal<T>(
    terms: Vec<Term>,
    kind: &str,
    parse: impl Fn(&Literal) -> Option<T>,
) -> Result<Option<T>, String> {
    let parse = |term| match term {
        Term::Literal(value) => parse(&value).ok_or_else(|| needs(kind, value)),
        other => Err(needs("a literal", other)),
    };
    at_most_one(terms)?.map(parse).transpose()
}

impl OptionValue for Option<String> {
    fn to_terms(&self) -> Vec<Term> {
        Vec::from_iter(self.as_deref().map(|text| Literal::from(text).into()))
    }

    fn from_terms(terms: Vec<Term>) -> Result<Self, String> {
        parse_literal(terms, "a text", |text| Some(text.value().into()))
    }
}

impl OptionValue for Option<f32> {
    fn to_terms(&self) -> Vec<Term> {
        let decimal = |number: f32| Literal::new_typed_literal(number.to_string(), xsd::DECIMAL);
        Vec::from_iter(self.map(|number| decimal(number).into()))
    }

    fn from_terms(terms: Vec<Term>) -> Result<Self, String> {
        parse_literal(terms, "a number", |number| number.value().parse().ok())
    }
}

impl OptionValue for bool {
    fn to_terms(&self) -> Vec<Term> {
        Vec::from_iter(self.then(|| Literal::from(true).into()))
    }

    fn from_terms(terms: Vec<Term>) -> Result<Self, String> {
        let parse = |value: &Literal| {
            (value.datatype() == xsd::BOOLEAN).then(|| *value == Literal::from(true))
        };
        Ok(parse_literal(terms, "true or false", parse)?.unwrap_or_default())
    }
}

impl OptionValue for Vocabulary {
    fn to_terms(&self) -> Vec<Term> {
        let name = (*self != Self::default()).then(|| self.to_string());
        name.to_terms()
    }

    fn from_terms(terms: Vec<Term>) -> Result<Self, String> {
        let parse = |name: &Literal| name.value().parse().ok();
        Ok(parse_literal(terms, "wikidata, schema or dbpedia", parse)?.unwrap_or_default())
    }
}

impl OptionValue for Option<NamedNode> {
    fn to_terms(&self) -> Vec<Term> {
        self.iter().cloned().map(Term::from).collect()
    }

    fn from_terms(terms: Vec<Term>) -> Result<Self, String> {
        at_most_one(terms)?.map(iri).transpose()
    }
}

impl OptionValue for Vec<NamedNode> {
    fn to_terms(&self) -> Vec<Term> {
        self.iter().cloned().map(Term::from).collect()
    }

    fn from_terms(terms: Vec<Term>) -> Result<Self, String> {
        terms.into_iter().map(iri).collect()
    }
}

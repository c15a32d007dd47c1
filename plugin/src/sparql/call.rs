//! One use of `rw:extract`: what its patterns ask, and the table that answers them.

use crate::error::{Error, Result};
use crate::graph::language::is_english;
use crate::limits::INLINE_TEXT_BYTES;
use crate::terms::rw;
use oxigraph::model::vocab::rdfs;
use oxigraph::model::{Literal, NamedNodeRef, Term, Variable};
use rustc_hash::FxHashSet;
use spargebra::algebra::GraphPattern;
use spargebra::term::{GroundTerm, NamedNodePattern, TermPattern, TriplePattern};

/// The properties whose variables the patterns around the service may bind.
pub const QUESTION: [NamedNodeRef; 3] = [rw::HEAD, rw::TAIL, rw::RELATION];
/// With any of these, a fact has a row for each cited sentence.
pub const EVIDENCE: [NamedNodeRef; 6] = [
    rw::DOCUMENT,
    rw::START,
    rw::END,
    rw::QUOTE,
    rw::EFFECT,
    rw::BRIDGE,
];
const OTHERS: [NamedNodeRef; 4] = [rw::CONFIDENCE, rw::RULE, rw::MIN_CONFIDENCE, rw::TEXT];
/// The properties that describe a span of a document.
pub const SPAN: [NamedNodeRef; 4] = [rw::DOCUMENT, rw::START, rw::END, rw::QUOTE];

/// What a call has a row for.
#[derive(Clone, Copy)]
pub enum RowKind {
    Facts,
    Mentions,
    Paths,
    Relations,
    /// The properties that a job would write or cannot write, with how each is understood.
    Listing,
    /// The one job that an unnamed run would belong to.
    Job,
}

impl RowKind {
    /// The property by which a call asks for each kind of row. With none of them it asks for facts.
    const MARKS: [(NamedNodeRef<'static>, Self); 5] = [
        (rw::UNDERSTOOD, Self::Listing),
        (rw::UNNAMED_JOB, Self::Job),
        (rw::MENTION, Self::Mentions),
        (rw::PATH, Self::Paths),
        (rdfs::LABEL, Self::Relations),
    ];

    fn properties(self) -> Vec<NamedNodeRef<'static>> {
        match self {
            Self::Facts => [&QUESTION[..], &EVIDENCE, &OTHERS].concat(),
            Self::Mentions => [&SPAN[..], &[rw::MENTION, rw::TEXT]].concat(),
            Self::Paths => [
                &SPAN[..],
                &[rw::PATH, rw::HEAD, rw::TAIL, rw::SIDE, rw::BRIDGE],
            ]
            .concat(),
            Self::Relations => vec![rw::RELATION, rdfs::LABEL],
            Self::Listing => vec![rw::RELATION, rdfs::LABEL, rw::UNDERSTOOD, rw::VOCABULARY],
            Self::Job => vec![rw::UNNAMED_JOB, rw::MODEL, rw::JOB],
        }
    }
}

/// One answer: a value for some of the properties.
pub type Row = Vec<(NamedNodeRef<'static>, Term)>;

/// The triple patterns inside one `SERVICE rw:extract`.
pub struct Call {
    pub kind: RowKind,
    patterns: Vec<(NamedNodeRef<'static>, TermPattern)>,
}

impl Call {
    pub fn parse(patterns: &[TriplePattern]) -> Result<Self> {
        let mark = RowKind::MARKS.into_iter().find(|&(mark, _)| {
            patterns
                .iter()
                .any(|pattern| pattern.predicate == NamedNodePattern::NamedNode(mark.into()))
        });
        let mut call = Self {
            kind: mark.map_or(RowKind::Facts, |(_, kind)| kind),
            patterns: Vec::new(),
        };
        let known = call.kind.properties();
        for TriplePattern {
            subject,
            predicate,
            object,
        } in patterns
        {
            let property = known
                .iter()
                .find(|&&known| *predicate == NamedNodePattern::NamedNode(known.into()));
            let &property = property.ok_or_else(|| {
                let beside = mark
                    .map(|(mark, _)| format!(" beside {mark}"))
                    .unwrap_or_default();
                Error::Invalid(format!("rw:extract has no property {predicate}{beside}"))
            })?;
            if *subject != patterns[0].subject || call.has(property) {
                return Err(Error::Invalid(
                    "the patterns in rw:extract need one subject, and each property once".into(),
                ));
            }
            call.patterns.push((property, object.clone()));
        }
        Ok(call)
    }

    pub fn has(&self, property: NamedNodeRef) -> bool {
        self.patterns.iter().any(|(own, _)| *own == property)
    }

    fn pattern(&self, property: NamedNodeRef) -> Option<&TermPattern> {
        self.patterns
            .iter()
            .find(|(own, _)| *own == property)
            .map(|(_, pattern)| pattern)
    }

    pub fn variable(&self, property: NamedNodeRef) -> Option<&Variable> {
        self.pattern(property).and_then(as_variable)
    }

    pub fn constant(&self, property: NamedNodeRef) -> Option<Term> {
        match self.pattern(property)? {
            TermPattern::NamedNode(iri) => Some(iri.clone().into()),
            TermPattern::Literal(literal) => Some(literal.clone().into()),
            _ => None,
        }
    }

    pub fn min_confidence(&self) -> Result<Option<f32>> {
        let number = |pattern: &TermPattern| match pattern {
            TermPattern::Literal(literal) => literal.value().parse().ok(),
            _ => None,
        };
        let given = self.pattern(rw::MIN_CONFIDENCE);
        given
            .map(|given| {
                number(given).ok_or_else(|| {
                    Error::Invalid(format!("rw:minConfidence needs a number, not {given}"))
                })
            })
            .transpose()
    }

    /// The text to read in place of the store's documents.
    pub fn text(&self) -> Result<Option<&Literal>> {
        match self.pattern(rw::TEXT) {
            None => Ok(None),
            Some(TermPattern::Literal(text)) if text.value().len() > INLINE_TEXT_BYTES => {
                Err(Error::TooLarge(format!(
                    "rw:text takes up to {} KiB; store a longer text as a document, and start a job",
                    INLINE_TEXT_BYTES >> 10
                )))
            }
            Some(TermPattern::Literal(text)) if !is_english(text) => {
                Err(Error::Invalid("rw:text needs an English text".into()))
            }
            Some(TermPattern::Literal(text)) => Ok(Some(text)),
            Some(other) => Err(Error::Invalid(format!(
                "rw:text needs the text itself, in quotes, not {other}"
            ))),
        }
    }

    /// The rows that fit the call's constants, as `VALUES` for its variables.
    pub fn table(&self, rows: impl Iterator<Item = Row>) -> GraphPattern {
        let mut variables: Vec<Variable> = self
            .patterns
            .iter()
            .filter_map(|(_, pattern)| as_variable(pattern))
            .cloned()
            .collect();
        variables.sort_unstable();
        variables.dedup();
        let binding = |row: Row| {
            let lacks = |property| {
                self.constant(property).is_some() && row.iter().all(|(own, _)| *own != property)
            };
            if [rw::BRIDGE, rw::RULE].into_iter().any(lacks) {
                return None;
            }
            let mut binding = vec![None; variables.len()];
            for (property, value) in row {
                if self
                    .constant(property)
                    .is_some_and(|constant| constant != value)
                {
                    return None;
                }
                if let Some(Ok(column)) = self
                    .variable(property)
                    .map(|variable| variables.binary_search(variable))
                {
                    let value = GroundTerm::try_from(value).ok()?;
                    if *binding[column].get_or_insert_with(|| value.clone()) != value {
                        return None;
                    }
                }
            }
            Some(binding)
        };
        let mut seen = FxHashSet::default();
        let bindings = rows
            .filter_map(binding)
            .filter(|binding| seen.insert(binding.clone()))
            .collect();
        GraphPattern::Values {
            variables,
            bindings,
        }
    }
}

fn as_variable(pattern: &TermPattern) -> Option<&Variable> {
    match pattern {
        TermPattern::Variable(variable) => Some(variable),
        _ => None,
    }
}

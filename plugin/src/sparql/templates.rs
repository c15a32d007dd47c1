//! Carries out `DELETE … INSERT … WHERE`. Oxigraph's own way cannot be stopped while it writes,
//! which takes most of a large update's time and memory.

use crate::change::Change;
use crate::error::Result;
use crate::watchdog::Watchdog;
use oxigraph::model::{BlankNode, GraphName, NamedNode, NamedOrBlankNode, Quad, Term};
use oxigraph::sparql::{QuerySolution, QuerySolutionIter};
use rustc_hash::FxHashMap;
use spargebra::term::{GraphNamePattern, GroundQuadPattern, QuadPattern, TermPattern};

#[derive(Default)]
pub struct Edits {
    deleted: Vec<Quad>,
    inserted: Vec<Quad>,
}

impl Edits {
    pub fn of(
        delete: Vec<GroundQuadPattern>,
        insert: &[QuadPattern],
        solutions: QuerySolutionIter,
    ) -> Result<Self> {
        let delete: Vec<QuadPattern> = delete
            .into_iter()
            .map(|quad| QuadPattern {
                subject: quad.subject.into(),
                predicate: quad.predicate,
                object: quad.object.into(),
                graph_name: quad.graph_name,
            })
            .collect();
        let mut edits = Self::default();
        for solution in solutions {
            let solution = solution?;
            edits.deleted.extend(filled(&delete, &solution));
            edits.inserted.extend(filled(insert, &solution));
        }
        Ok(edits)
    }

    pub fn apply(self, transaction: &mut Change, watchdog: &Watchdog) -> Result<()> {
        for quad in self.deleted {
            watchdog.check()?;
            transaction.remove(&quad);
        }
        for quad in self.inserted {
            watchdog.check()?;
            transaction.insert(&quad);
        }
        Ok(())
    }
}

/// Each solution gets new blank nodes. A quad with an unbound or misplaced term is left out.
fn filled(template: &[QuadPattern], solution: &QuerySolution) -> impl Iterator<Item = Quad> {
    let mut minted = FxHashMap::<BlankNode, BlankNode>::default();
    let mut term = move |pattern: TermPattern| -> Option<Term> {
        Some(match pattern {
            TermPattern::NamedNode(iri) => iri.into(),
            TermPattern::Literal(literal) => literal.into(),
            TermPattern::BlankNode(label) => minted.entry(label).or_default().clone().into(),
            TermPattern::Variable(variable) => solution.get(&variable)?.clone(),
        })
    };
    template.iter().cloned().filter_map(move |quad| {
        Some(Quad {
            subject: NamedOrBlankNode::try_from(term(quad.subject)?).ok()?,
            predicate: NamedNode::try_from(term(quad.predicate.into())?).ok()?,
            object: term(quad.object)?,
            graph_name: match quad.graph_name {
                GraphNamePattern::DefaultGraph => GraphName::DefaultGraph,
                GraphNamePattern::NamedNode(iri) => iri.into(),
                GraphNamePattern::Variable(variable) => {
                    let name = NamedOrBlankNode::try_from(term(variable.into())?);
                    name.ok()?.into()
                }
            },
        })
    })
}

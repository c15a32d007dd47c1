//! Reads people's verdicts from `rw:review`. Where a triple is both rejected and accepted, it is rejected.

use crate::error::Result;
use crate::graph::aliases::Aliases;
use crate::graph::graph_reader::GraphReader;
use crate::graph::view::{View, as_iri};
use crate::schema::Properties;
use crate::terms::rw;
use oxigraph::model::{NamedOrBlankNode, Quad, Term, Triple};
use oxigraph::store::Transaction;
use relweave_engine::model::Relation;
use rustc_hash::FxHashSet;

#[derive(Default)]
pub struct Verdicts {
    /// With every restatement: in another vocabulary, as a stated inverse, or about an alias.
    pub rejected: FxHashSet<Triple>,
    pub accepted: Vec<Triple>,
}

/// A triple and whether it is accepted, or the node of a verdict that is malformed.
type Verdict = Result<(Triple, bool), NamedOrBlankNode>;

fn given(snapshot: &Transaction) -> Result<Vec<Verdict>> {
    let review = GraphReader::new(snapshot, rw::REVIEW);
    let verdict = |quad: Quad| {
        let triple = review
            .triple(&quad.subject)?
            .filter(|triple| triple.subject.is_named_node() && !triple.object.is_blank_node());
        let accepted = as_iri(quad.object)
            .filter(|verdict| *verdict == rw::ACCEPTED || *verdict == rw::REJECTED)
            .map(|verdict| verdict == rw::ACCEPTED);
        Ok(triple.zip(accepted).ok_or(quad.subject))
    };
    review
        .quads(None, Some(rw::VERDICT), None)?
        .into_iter()
        .map(verdict)
        .collect()
}

pub fn faults(snapshot: &Transaction) -> Result<Vec<String>> {
    let fault = |node| {
        format!(
            "the verdict {node} needs one rdf:subject, rdf:predicate and rdf:object, none of them blank, and rw:Accepted or rw:Rejected"
        )
    };
    Ok(given(snapshot)?
        .into_iter()
        .filter_map(Result::err)
        .map(fault)
        .collect())
}

impl Verdicts {
    pub fn read(snapshot: &Transaction, relations: &[Relation]) -> Result<Self> {
        let (accepted, rejected): (Vec<_>, Vec<_>) = given(snapshot)?
            .into_iter()
            .flatten()
            .partition(|&(_, accepted)| accepted);
        let mut verdicts = Self::default();
        if !rejected.is_empty() {
            let view = View::whole(snapshot);
            let (aliases, properties) = (Aliases::read(view)?, Properties::read(view, relations)?);
            verdicts.rejected = rejected
                .iter()
                .flat_map(|(triple, _)| restatements(triple, &aliases, &properties))
                .collect();
        }
        verdicts.accepted = accepted
            .into_iter()
            .map(|(triple, _)| triple)
            .filter(|triple| !verdicts.rejected.contains(triple))
            .collect();
        Ok(verdicts)
    }
}

fn restatements(triple: &Triple, aliases: &Aliases, properties: &Properties) -> Vec<Triple> {
    let names = |term: &Term| match term {
        Term::NamedNode(iri) => aliases.all(iri).iter().cloned().map(Term::from).collect(),
        _ => vec![term.clone()],
    };
    let subjects = names(&triple.subject.clone().into());
    let objects = names(&triple.object);
    let mut found = Vec::new();
    for form in properties.restatements(&triple.predicate) {
        for (subject, object) in subjects.iter().flat_map(|subject| {
            objects
                .iter()
                .map(|object| form.turn(subject.clone(), object.clone()))
        }) {
            found.extend(
                as_iri(subject).map(|subject| Triple::new(subject, form.property.clone(), object)),
            );
        }
    }
    found
}

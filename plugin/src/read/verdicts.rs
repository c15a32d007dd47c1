//! Reads people's verdicts from `rw:review`. Where a triple is both rejected and accepted, it is rejected.

use crate::error::Result;
use crate::graph::aliases::Aliases;
use crate::graph::graph_reader::GraphReader;
use crate::graph::needs::{Need, Pattern};
use crate::graph::view::{View, as_iri};
use crate::schema::Properties;
use crate::terms::rw;
use oxigraph::model::{NamedOrBlankNode, Quad, Term, Triple};
use oxigraph::store::Transaction;
use relweave_engine::model::Relation;
use rustc_hash::FxHashSet;

pub const NEEDS: &[Need] = &[Need::Schema(Pattern::Graph(rw::REVIEW))];

#[derive(Default)]
pub struct Verdicts {
    /// The rejected triples, and every other way to write them: in another vocabulary, by an
    /// inverse property, or about an alias.
    pub rejected: FxHashSet<Triple>,
    pub accepted: Vec<Triple>,
}

/// A triple and whether it is accepted, or the node of a verdict that is malformed.
type Verdict = Result<(Triple, bool), NamedOrBlankNode>;

fn all_verdicts(snapshot: &Transaction) -> Result<Vec<Verdict>> {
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

/// An error message for each malformed verdict.
pub fn faults(snapshot: &Transaction) -> Result<Vec<String>> {
    let fault = |node| {
        format!(
            "the verdict {node} needs one rdf:subject, rdf:predicate and rdf:object, none of them blank, and rw:Accepted or rw:Rejected"
        )
    };
    Ok(all_verdicts(snapshot)?
        .into_iter()
        .filter_map(Result::err)
        .map(fault)
        .collect())
}

impl Verdicts {
    pub fn read(snapshot: &Transaction, relations: &[Relation]) -> Result<Self> {
        let (accepted, rejected): (Vec<_>, Vec<_>) = all_verdicts(snapshot)?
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::graph::samples::{iri, relations, viewing};

    fn verdict(subject: &str, predicate: &str, verdict: &str) -> String {
        format!(
            "rw:review {{ [] rdf:subject {subject} ; rdf:predicate {predicate} ; rdf:object ex:Oslo ; rw:verdict {verdict} }}"
        )
    }

    #[test]
    fn a_rejection_overrules_the_acceptance_of_the_same_claim_in_other_terms() {
        let trig = [
            "ex:Ida owl:sameAs ex:Voss .".into(),
            verdict("ex:Ida", "wdt:P19", "rw:Rejected"),
            verdict("ex:Voss", "dbo:birthPlace", "rw:Accepted"),
            verdict("ex:Karl", "wdt:P19", "rw:Accepted"),
        ];
        let verdicts = viewing(&trig.join("\n"), |view| {
            Verdicts::read(view.snapshot, &relations(&["P19"]))
        });
        let karl = Triple::new(iri("ex:Karl"), iri("wdt:P19"), iri("ex:Oslo"));
        assert_eq!(verdicts.accepted, [karl]);
    }

    #[test]
    fn a_verdict_needs_one_named_subject_and_a_decision() {
        for (subject, decision, errors) in [
            ("ex:Ida", "rw:Accepted", 0),
            ("ex:Ida", "ex:Maybe", 1),
            ("[]", "rw:Accepted", 1),
            ("ex:Ida, ex:Karl", "rw:Rejected", 1),
        ] {
            let trig = verdict(subject, "wdt:P19", decision);
            let found = viewing(&trig, |view| faults(view.snapshot));
            assert_eq!(found.len(), errors, "{trig}");
        }
    }
}

//! People's verdicts in `rw:review`. A rejected fact or candidate leaves in every form; an
//! accepted one has a support of its own, and so is a fact. Rejected beats accepted.

use crate::error::Result;
use crate::read::Aliases;
use crate::read::view::{View, as_iri};
use crate::schema::Properties;
use crate::terms::{prov, rw};
use crate::write::graph_reader::GraphReader;
use crate::write::node::Node;
use crate::write::standing::prefer_facts;
use crate::write::support::acceptance;
use crate::write::withdraw::{Retraction, withdraw};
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

/// Whether there is any verdict, or any support that one gave.
pub fn is_in_use(snapshot: &Transaction) -> Result<bool> {
    let any = snapshot
        .quads_for_pattern(None, Some(rw::VERDICT), None, Some(rw::REVIEW.into()))
        .next()
        .is_some();
    Ok(any
        || GraphReader::provenance(snapshot).is_used(Some(prov::WAS_GENERATED_BY), rw::REVIEW)?)
}

/// Makes the facts and candidates agree with the verdicts.
pub fn enforce(transaction: &mut Transaction, relations: &[Relation]) -> Result<()> {
    let verdicts = Verdicts::read(transaction, relations)?;
    let reader = GraphReader::provenance(transaction);
    let rejected: Vec<_> = verdicts
        .rejected
        .iter()
        .map(|triple| Node::statement(triple).iri.clone())
        .collect();
    let mut losses: Vec<Retraction> = reader
        .up(&rejected, &[rw::SUPPORTS, rw::PROPOSES, rw::RESTATES])?
        .into_iter()
        .map(Retraction::Support)
        .collect();
    for ground in reader.up(&rejected, &[rw::STATEMENT])? {
        // A verdict is on what relweave read. The user's own triple stays a premise.
        losses.extend(
            reader
                .has(&ground, rw::EVIDENCE)?
                .then_some(Retraction::Ground(ground)),
        );
    }
    let mut earlier: FxHashSet<_> = reader
        .up(&[rw::REVIEW.into()], &[prov::WAS_GENERATED_BY])?
        .into_iter()
        .collect();
    let (mut quads, mut accepted) = (Vec::new(), Vec::new());
    for triple in verdicts.accepted.iter().collect::<FxHashSet<_>>() {
        let support = acceptance(triple);
        let fact = triple.clone().in_graph(rw::FACTS);
        if !earlier.remove(&support.iri) || !transaction.contains(&fact)? {
            quads.push(fact);
            accepted.push(triple.clone());
            support.quads(&mut FxHashSet::default(), &mut quads);
        }
    }
    losses.extend(earlier.into_iter().map(Retraction::Support));
    transaction.extend(&quads);
    prefer_facts(transaction, &accepted)?;
    withdraw(transaction, &losses).map(drop)
}

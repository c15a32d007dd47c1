//! People's verdicts in `rw:review`. A rejected fact leaves in every form; an accepted one has a
//! support of its own. Rejected beats accepted.

use crate::error::{Error, Result};
use crate::read::Aliases;
use crate::read::view::{View, as_iri};
use crate::schema::Properties;
use crate::terms::{prov, rw};
use crate::write::ledger::Ledger;
use crate::write::node::Node;
use crate::write::support::support_of;
use crate::write::withdraw::{Loss, withdraw};
use oxigraph::model::{NamedOrBlankNode, Term, Triple};
use oxigraph::store::Transaction;
use relweave_engine::model::Relation;
use rustc_hash::FxHashSet;

#[derive(Default)]
pub struct Verdicts {
    /// With every restatement: in another vocabulary, as a stated inverse, or about an alias.
    pub rejected: FxHashSet<Triple>,
    accepted: Vec<Triple>,
    malformed: Vec<NamedOrBlankNode>,
}

impl Verdicts {
    pub fn read(snapshot: &Transaction, relations: &[Relation]) -> Result<Self> {
        let (review, mut verdicts, mut rejected) = (
            Ledger::new(snapshot, rw::REVIEW),
            Self::default(),
            Vec::new(),
        );
        for quad in review.quads(None, Some(rw::VERDICT), None)? {
            let triple = review
                .triple(&quad.subject)?
                .filter(|triple| triple.subject.is_named_node() && !triple.object.is_blank_node());
            match (triple, as_iri(quad.object)) {
                (Some(triple), Some(verdict)) if verdict == rw::REJECTED => rejected.push(triple),
                (Some(triple), Some(verdict)) if verdict == rw::ACCEPTED => {
                    verdicts.accepted.push(triple)
                }
                _ => verdicts.malformed.push(quad.subject),
            }
        }
        if !rejected.is_empty() {
            let view = View::whole(snapshot);
            let (aliases, properties) = (Aliases::read(view)?, Properties::read(view, relations)?);
            verdicts.rejected = rejected
                .iter()
                .flat_map(|triple| restatements(triple, &aliases, &properties))
                .collect();
        }
        verdicts
            .accepted
            .retain(|triple| !verdicts.rejected.contains(triple));
        Ok(verdicts)
    }

    /// A verdict that nobody can follow would be ignored in silence, so its update fails.
    pub fn check(&self) -> Result<()> {
        self.malformed.first().map_or(Ok(()), |node| {
            Err(Error::Invalid(format!(
                "the verdict {node} needs one rdf:subject, rdf:predicate and rdf:object, none of them blank, and rw:Accepted or rw:Rejected"
            )))
        })
    }
}

fn restatements(triple: &Triple, aliases: &Aliases, properties: &Properties) -> Vec<Triple> {
    let names = |term: &Term| match term {
        Term::NamedNode(iri) => aliases.all(iri).iter().cloned().map(Term::from).collect(),
        _ => vec![term.clone()],
    };
    let (subjects, objects) = (names(&triple.subject.clone().into()), names(&triple.object));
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
    Ok(any || Ledger::provenance(snapshot).is_used(Some(prov::WAS_GENERATED_BY), rw::REVIEW)?)
}

/// Makes `rw:facts` agree with the verdicts.
pub fn enforce(transaction: &mut Transaction, relations: &[Relation]) -> Result<Verdicts> {
    let verdicts = Verdicts::read(transaction, relations)?;
    let ledger = Ledger::provenance(transaction);
    let rejected: Vec<_> = verdicts
        .rejected
        .iter()
        .map(|triple| Node::statement(triple).iri.clone())
        .collect();
    let mut losses: Vec<Loss> = ledger
        .up(&rejected, &[rw::SUPPORTS, rw::RESTATES])?
        .into_iter()
        .map(Loss::Support)
        .collect();
    for ground in ledger.up(&rejected, &[rw::STATEMENT])? {
        // A verdict is on what relweave read. The user's own triple stays a premise.
        losses.extend(
            ledger
                .has(&ground, rw::EVIDENCE)?
                .then_some(Loss::Ground(ground)),
        );
    }
    let mut earlier: FxHashSet<_> = ledger
        .up(&[rw::REVIEW.into()], &[prov::WAS_GENERATED_BY])?
        .into_iter()
        .collect();
    let mut quads = Vec::new();
    for triple in verdicts.accepted.iter().collect::<FxHashSet<_>>() {
        let support = support_of(triple, 1.0)
            .value(prov::WAS_GENERATED_BY, rw::REVIEW)
            .named("support");
        let fact = triple.clone().in_graph(rw::FACTS);
        if !earlier.remove(&support.iri) || !transaction.contains(&fact)? {
            quads.push(fact);
            support.quads(&mut FxHashSet::default(), &mut quads);
        }
    }
    losses.extend(earlier.into_iter().map(Loss::Support));
    transaction.extend(&quads);
    withdraw(transaction, &losses)?;
    Ok(verdicts)
}

//! The write stage: makes the store say what a run found, by adding and removing the difference.
//!
//! A fact and its provenance commit together. Additions come before removals, so a fact that stays
//! is never absent, and a run that is killed leaves only whole supports.

pub mod claims;
pub mod functional;
pub mod ledger;
pub mod node;
pub mod passages;
pub mod support;
mod upkeep;
pub mod withdraw;

use crate::error::Result;
use crate::gate::Gate;
use crate::job::Job;
use crate::read::Input;
use crate::review;
use crate::terms::rw;
use claims::Claim;
use ledger::Ledger;
use oxigraph::model::{NamedNode, Quad, Triple};
use oxigraph::store::Transaction;
use rayon::prelude::*;
use relweave_engine::{Extraction, Model, Progress, Stage};
use rustc_hash::FxHashSet;
use support::{Describer, places, statements_of};
use withdraw::{Loss, withdraw};

/// The most supports that one commit adds or removes. It is held in memory until then.
const MOST_ADDED: usize = 8000;
const MOST_REMOVED: usize = 500;
const MOST_WRITERS: usize = 4;

type Search<'a> = &'a dyn Fn(&Transaction) -> Result<Vec<Loss>>;

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    /// What the job said before gives way.
    Replace,
    Add,
    /// Finds what `Replace` would change.
    Dry,
}

pub struct Writer<'a> {
    pub gate: &'a Gate,
    pub job: &'a Job,
    pub model: &'a Model,
    pub input: &'a Input,
    /// The gate's generation before the input was read.
    pub generation: u64,
    pub mode: Mode,
    pub progress: &'a dyn Progress,
}

pub struct Changes {
    pub facts: usize,
    pub known: usize,
    pub added: Vec<Triple>,
    pub withdrawn: Vec<Triple>,
    /// Not written, because their property takes another kind of object.
    pub misfits: Vec<Triple>,
}

impl Writer<'_> {
    pub fn write(&self, extraction: &Extraction) -> Result<Changes> {
        let forms = |relation| self.input.properties.written(relation, self.job.vocabulary);
        let (mut claims, misfits) = claims::claims(self.input, &extraction.facts, forms);
        // The facts of one document share passages, which a batch writes once.
        let first_document = |claim: &Claim| {
            statements_of(claim.fact).find_map(|index| {
                Some(
                    extraction.reading.statements[index]
                        .evidence
                        .first()?
                        .document,
                )
            })
        };
        claims.sort_by_cached_key(first_document);
        self.progress.begin(Stage::Write, claims.len());
        let versions = passages::versions(self.input);
        let quotes = passages::quotes(&self.input.texts, places(extraction)).into_par_iter();
        let passages = quotes.map(|(place, quote)| {
            (
                place,
                passages::passage(&quote, versions[place.0.index()].clone()),
            )
        });
        let describer = Describer::new(
            self.input,
            self.job,
            self.model,
            &extraction.reading.statements,
            passages.collect(),
        );
        let earlier = match self.mode {
            Mode::Add => Vec::new(),
            _ => Ledger::provenance(&self.gate.snapshot()?).supports_of(&self.job.iri())?,
        };
        let (supports, added): (Vec<Vec<NamedNode>>, Vec<Vec<Triple>>) =
            in_batches(&claims, &|claims| self.add(&describer, claims, &earlier))?
                .into_iter()
                .unzip();

        let supports: FxHashSet<NamedNode> = supports.into_iter().flatten().collect();
        let earlier: Vec<NamedNode> = earlier
            .into_iter()
            .filter(|support| !supports.contains(support))
            .collect();
        let mut withdrawn = self.remove(&[
            &|snapshot| upkeep::replaced(snapshot, self.input, &earlier),
            &|snapshot| upkeep::outdated(snapshot, self.input, &versions, self.model.lexicon()),
        ])?;
        let facts: FxHashSet<&Triple> = claims.iter().map(|claim| &claim.triple).collect();
        withdrawn.retain(|triple| !(self.mode == Mode::Dry && facts.contains(triple)));
        let known: FxHashSet<&Triple> = claims
            .iter()
            .filter(|claim| self.input.known.contains_key(&claim.fact.triple))
            .map(|claim| &claim.triple)
            .collect();
        Ok(Changes {
            misfits,
            facts: facts.len(),
            known: known.len(),
            added: in_order(added.concat()),
            withdrawn: in_order(withdrawn),
        })
    }

    /// Returns the batch's supports, and its triples that are new to `rw:facts`. `earlier` is in order.
    fn add(
        &self,
        describer: &Describer,
        claims: &[Claim],
        earlier: &[NamedNode],
    ) -> Result<(Vec<NamedNode>, Vec<Triple>)> {
        self.progress.advance(claims.len())?;
        let supports: Vec<_> = claims
            .iter()
            .map(|claim| describer.support(claim))
            .collect();
        let (mut quads, mut seen, mut added) =
            (Vec::<Quad>::new(), FxHashSet::default(), Vec::new());
        for (claim, support) in claims.iter().zip(&supports) {
            let fact = claim.triple.clone().in_graph(rw::FACTS);
            let is_new = !self.gate.store().contains(&fact)?;
            added.extend(is_new.then(|| claim.triple.clone()));
            if is_new || earlier.binary_search(&support.iri).is_err() {
                quads.push(fact);
                support.quads(&mut seen, &mut quads);
            }
        }
        if self.mode != Mode::Dry && !quads.is_empty() {
            // A verdict may have come while the model ran.
            let relations = &self.model.manifest().relations;
            self.gate.add(quads, self.generation, |transaction| {
                review::enforce(transaction, relations)
            })?;
        }
        Ok((
            supports.iter().map(|support| support.iri.clone()).collect(),
            added,
        ))
    }

    /// Each search sees what the one before it took away.
    fn remove(&self, searches: &[Search]) -> Result<Vec<Triple>> {
        let mut withdrawn = Vec::new();
        if self.mode == Mode::Dry {
            let mut never_committed = self.gate.snapshot()?;
            for search in searches {
                let losses = search(&never_committed)?;
                withdrawn.extend(withdraw(&mut never_committed, &losses)?);
            }
        } else if self.mode == Mode::Replace {
            for search in searches {
                let losses = search(&self.gate.snapshot()?)?;
                withdrawn.extend(withdraw_in_batches(self.gate, &losses)?);
            }
        }
        Ok(withdrawn)
    }
}

/// On threads of their own. A rayon worker must not wait for the gate, because whoever holds the
/// gate may be waiting for rayon.
fn in_batches<T: Send>(
    claims: &[Claim],
    add: &(impl Fn(&[Claim]) -> Result<T> + Sync),
) -> Result<Vec<T>> {
    let share = claims
        .len()
        .div_ceil(rayon::current_num_threads().min(MOST_WRITERS))
        .max(MOST_REMOVED);
    std::thread::scope(|scope| {
        let writer = |part| {
            scope.spawn(move || {
                <[Claim]>::chunks(part, MOST_ADDED)
                    .map(add)
                    .collect::<Vec<_>>()
            })
        };
        let writers: Vec<_> = claims.chunks(share).map(writer).collect();
        writers
            .into_iter()
            .flat_map(|writer| {
                writer
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
            .collect()
    })
}

pub fn withdraw_in_batches(gate: &Gate, losses: &[Loss]) -> Result<Vec<Triple>> {
    let batches = losses
        .chunks(MOST_REMOVED)
        .map(|losses| gate.write(|transaction| withdraw(transaction, losses)));
    Ok(batches.collect::<Result<Vec<_>>>()?.concat())
}

fn in_order(mut triples: Vec<Triple>) -> Vec<Triple> {
    triples.sort_by_cached_key(Triple::to_string);
    triples.dedup();
    triples
}

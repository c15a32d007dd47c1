//! The write stage: makes the store say what a run found, by adding and removing the difference.
//!
//! A fact and its provenance commit together. Additions come before removals, so a fact that stays
//! is never absent, and a run that is killed leaves only whole supports.

pub mod claims;
pub mod functional;
pub mod moves;
pub mod node;
pub mod passages;
pub mod quotes;
mod recipe;
pub mod standing;
pub mod succession;
pub mod support;
mod upkeep;
mod versions;
pub mod withdraw;

use crate::error::Result;
use crate::format;
use crate::graph::graph_reader::GraphReader;
use crate::graph::view::as_iri;
use crate::job::Job;
use crate::read::Input;
use crate::review;
use crate::store_writer::StoreWriter;
use crate::terms::rw;
use claims::Claim;
use moves::Moves;
use node::Node;
use oxigraph::model::{NamedNode, Quad, Triple};
use oxigraph::store::Transaction;
use rayon::prelude::*;
use relweave_engine::{Extraction, Model, Progress, Stage};
use rustc_hash::{FxHashMap, FxHashSet};
use standing::{Move, Standing, settle};
use support::{Describer, places, statements_of};
use withdraw::{Retraction, withdraw};

/// The most supports that one commit adds or removes. It is held in memory until then.
const MOST_ADDED: usize = 8000;
const MOST_REMOVED: usize = 500;
const MOST_WRITERS: usize = 4;

type Search<'a> = &'a dyn Fn(&Transaction) -> Result<Vec<Retraction>>;

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    /// What the job said before gives way.
    Replace,
    Add,
    /// Finds what `Replace` would change.
    Dry,
}

pub struct Writer<'a> {
    pub store_writer: &'a StoreWriter,
    pub job: &'a Job,
    pub model: &'a Model,
    pub input: &'a Input,
    /// The store writer's generation before the input was read.
    pub generation: u64,
    pub mode: Mode,
    pub progress: &'a dyn Progress,
}

pub struct Changes {
    pub facts: usize,
    pub known: usize,
    pub candidates: usize,
    pub moves: Moves,
    /// Not written, because their property takes another kind of object.
    pub misfits: Vec<Triple>,
}

/// A triple that the run claims, perhaps for several reasons.
struct Claimed {
    /// Where the store had it.
    before: Option<Standing>,
    highest: Standing,
    lowest: Standing,
}

impl Writer<'_> {
    #[tracing::instrument(name = "write", skip_all, fields(facts = extraction.facts.len()))]
    pub fn write(&self, extraction: &Extraction) -> Result<Changes> {
        let forms = |relation| {
            self.input
                .context
                .properties
                .written(relation, self.job.vocabulary)
        };
        let (mut claims, misfits) = claims::claims(&self.input.context, &extraction.facts, forms);
        // The facts of one document share passages, which a batch writes once.
        let first_document = |claim: &Claim| {
            statements_of(claim.fact).find_map(|index| {
                Some(
                    extraction.reading.scored_triples[index]
                        .evidence
                        .first()?
                        .document,
                )
            })
        };
        claims.sort_by_cached_key(first_document);
        self.progress.begin(Stage::Write, claims.len());
        let versions = passages::versions(self.input, self.job);
        let quotes =
            passages::quotes(&self.input.documents.texts, places(extraction)).into_par_iter();
        let passages = quotes.map(|(place, quote)| {
            (
                place,
                passages::passage(&quote, versions[place.0.index()].clone()),
            )
        });
        let describer = Describer::new(
            &self.input.context,
            self.job,
            self.model,
            &extraction.reading.scored_triples,
            passages.collect(),
        );
        let earlier = match self.mode {
            Mode::Add => Vec::new(),
            _ => GraphReader::provenance(&self.store_writer.snapshot()?)
                .supports_of(&self.job.iri())?,
        };
        let claimed = self.claimed(&claims)?;
        let supports = in_batches(&claims, &|claims| {
            self.add(&describer, claims, &claimed, &earlier)
        })?;

        let supports: FxHashSet<NamedNode> = supports.into_iter().flatten().collect();
        let earlier: Vec<NamedNode> = earlier
            .into_iter()
            .filter(|support| !supports.contains(support))
            .collect();
        let mut moves = self.remove(&[
            &|snapshot| upkeep::replaced(snapshot, self, &earlier),
            &|snapshot| upkeep::outdated(snapshot, self.input, &versions, self.model),
        ])?;
        let (mut facts, mut candidates) = (0, 0);
        for (triple, claimed) in claimed {
            facts += usize::from(claimed.highest == Standing::Fact);
            let now = moves.raise(triple, claimed.before, claimed.highest);
            candidates += usize::from(now == Standing::Candidate);
        }
        let known: FxHashSet<&Triple> = claims
            .iter()
            .filter(|claim| claim.fact.is_sure && self.input.context.is_known(claim.fact.triple))
            .map(|claim| &claim.triple)
            .collect();
        Ok(Changes {
            misfits,
            facts,
            known: known.len(),
            candidates,
            moves,
        })
    }

    fn claimed<'c>(&self, claims: &'c [Claim]) -> Result<FxHashMap<&'c Triple, Claimed>> {
        let stored = |claim: &Claim| Standing::in_store(self.store_writer.store(), &claim.triple);
        let before: Vec<_> = claims.par_iter().map(stored).collect::<Result<_>>()?;
        let mut all = FxHashMap::default();
        for (claim, before) in claims.iter().zip(before) {
            let standing = Standing::of(claim.fact);
            let claimed = all.entry(&claim.triple).or_insert(Claimed {
                before,
                highest: standing,
                lowest: standing,
            });
            claimed.highest = claimed.highest.max(standing);
            claimed.lowest = claimed.lowest.min(standing);
        }
        Ok(all)
    }

    /// Returns the batch's supports. `earlier` is in order.
    fn add(
        &self,
        describer: &Describer,
        claims: &[Claim],
        claimed: &FxHashMap<&Triple, Claimed>,
        earlier: &[NamedNode],
    ) -> Result<Vec<NamedNode>> {
        self.progress.advance(claims.len())?;
        let supports: Vec<_> = claims
            .iter()
            .map(|claim| describer.support(claim))
            .collect();
        let (mut quads, mut seen) = (Vec::<Quad>::new(), FxHashSet::default());
        let (mut written, mut must_settle) = (Vec::new(), false);
        for (claim, support) in claims.iter().zip(&supports) {
            let (standing, claimed) = (Standing::of(claim.fact), &claimed[&claim.triple]);
            let rises = claimed.before < Some(standing);
            if rises || earlier.binary_search(&support.iri).is_err() {
                quads.extend(rises.then(|| standing.quad(&claim.triple).into_owned()));
                support.quads(&mut seen, &mut quads);
                written.push(&claim.triple);
                // It may have to leave the candidates, which a plain addition cannot do.
                must_settle |=
                    rises && (claimed.before.is_some() || claimed.lowest != claimed.highest);
            }
        }
        if self.mode != Mode::Dry && !quads.is_empty() {
            quads.push(format::mark());
            let versions = quads.iter().filter(|quad| quad.predicate == rw::TEXT_HASH);
            let versions =
                Vec::from_iter(versions.filter_map(|quad| as_iri(quad.subject.clone().into())));
            let recheck =
                |transaction: &mut Transaction| self.recheck(transaction, &written, versions);
            let unchanged_since = Some(self.generation).filter(|_| !must_settle);
            self.store_writer.add(quads, unchanged_since, recheck)?;
        }
        Ok(supports.iter().map(|support| support.iri.clone()).collect())
    }

    /// Makes a batch agree with the store as it is when the batch commits.
    fn recheck(
        &self,
        transaction: &mut Transaction,
        written: &[&Triple],
        versions: Vec<NamedNode>,
    ) -> Result<()> {
        for triple in written {
            settle(transaction, &Node::statement(triple).iri)?;
        }
        // While the model ran, a text may have gone or a verdict have come.
        if self.store_writer.generation() != self.generation {
            quotes::withdraw_if_gone(transaction, versions)?;
            review::enforce(transaction, &self.model.manifest().relations)?;
        }
        Ok(())
    }

    /// Each search sees what the one before it took away.
    fn remove(&self, searches: &[Search]) -> Result<Moves> {
        let mut moves = Moves::default();
        if self.mode == Mode::Dry {
            let mut never_committed = self.store_writer.snapshot()?;
            for search in searches {
                let losses = search(&never_committed)?;
                moves.extend(withdraw(&mut never_committed, &losses)?);
            }
        } else if self.mode == Mode::Replace {
            for search in searches {
                let losses = search(&self.store_writer.snapshot()?)?;
                moves.extend(withdraw_in_batches(self.store_writer, &losses)?);
            }
        }
        Ok(moves)
    }
}

/// On threads of their own. A rayon worker must not wait for the store writer, because whoever holds the
/// store writer may be waiting for rayon.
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

pub fn withdraw_in_batches(store_writer: &StoreWriter, losses: &[Retraction]) -> Result<Vec<Move>> {
    let batches = losses
        .chunks(MOST_REMOVED)
        .map(|losses| store_writer.write(|transaction| withdraw(transaction, losses)));
    Ok(batches.collect::<Result<Vec<_>>>()?.concat())
}

//! Writes the result of one run.
//!
//! A fact and its provenance commit together. Additions come before removals, so a fact that stays
//! is never absent, and a run that is killed leaves no half-written support.

use super::claims::{self, Claim};
use super::moves::{Move, Moves};
use super::node::Node;
use super::placement::{is_accepted, place, result_graphs};
use super::review;
use super::support::{SupportBuilder, cited_spans, scored_triples_of};
use super::upkeep::{self, Upkeep};
use super::withdraw::{Retraction, withdraw};
use super::{ownership, passages, quotes};
use crate::error::Result;
use crate::format;
use crate::graph::graph_reader::GraphReader;
use crate::graph::output_graphs::{OutputGraphs, output_mark};
use crate::graph::view::as_iri;
use crate::job::Job;
use crate::read::Input;
use crate::store_writer::StoreWriter;
use crate::terms::rw;
use oxigraph::model::{NamedNode, NamedNodeRef, Quad, Triple};
use oxigraph::sparql::CancellationToken;
use oxigraph::store::Transaction;
use rayon::prelude::*;
use relweave_engine::{Extraction, Model, Progress, Stage};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;
use std::sync::Arc;

/// The most supports that one commit adds, and that one removes. A commit is held in memory.
const MOST_ADDED: usize = 8000;
const MOST_REMOVED: usize = 500;
/// The most threads that add supports, and the fewest claims that are worth a thread.
const MOST_THREADS: usize = 4;
const FEWEST_FOR_A_THREAD: usize = 500;

/// Looks through a snapshot for what must be withdrawn.
type Search<'a> = &'a dyn Fn(&Transaction) -> Result<Vec<Retraction>>;

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    /// Adds what the run found, and withdraws what the job no longer finds.
    Replace,
    /// Only adds.
    Add,
    /// Works out what `Replace` would change, and changes nothing.
    Dry,
}

pub struct Writer<'a> {
    pub store_writer: &'a StoreWriter,
    pub job: &'a Job,
    pub model: &'a Model,
    pub input: &'a Input,
    /// [`StoreWriter::generation`] from before the input was read.
    pub generation: u64,
    pub mode: Mode,
    pub progress: &'a dyn Progress,
    pub token: &'a CancellationToken,
}

/// What a run wrote, for its summary.
pub struct Changes {
    /// The triples that the run asserts, and how many of those the user's graphs have already.
    pub facts: usize,
    pub known: usize,
    /// The triples that it proposes and nothing asserts.
    pub candidates: usize,
    pub moves: Moves,
    /// The triples that were not written, because their property takes another kind of object.
    pub out_of_range: Vec<Triple>,
}

/// What is known of a triple that the run claims. Several relations can lead to one triple.
#[derive(Default)]
struct ClaimedTriple {
    /// The graphs that had it as a fact or a candidate before the run.
    graphs_before: BTreeSet<NamedNode>,
    is_asserted: bool,
    is_proposed: bool,
    /// Looked up only in a store that has output graphs, since elsewhere an acceptance has put the
    /// triple in the job's graph already.
    is_accepted: bool,
}

impl ClaimedTriple {
    fn was_in(&self, graph: NamedNodeRef) -> bool {
        self.graphs_before.iter().any(|own| *own == graph)
    }

    fn facts_graphs_before(&self) -> impl Iterator<Item = &NamedNode> {
        let graphs = self.graphs_before.iter();
        graphs.filter(|&graph| *graph != rw::CANDIDATES)
    }
}

impl Writer<'_> {
    #[tracing::instrument(name = "write", skip_all, fields(facts = extraction.facts.len()))]
    pub fn write(&self, extraction: &Extraction) -> Result<Changes> {
        let context = &self.input.context;
        let forms = |relation| self.job.forms(&context.properties, relation).into_iter();
        let (mut claims, out_of_range) = claims::claims(context, &extraction.facts, forms);
        // The facts of one document share passages, which one batch then writes once.
        claims.sort_by_cached_key(|claim| {
            let mut scored = scored_triples_of(claim.fact);
            scored.find_map(|index| {
                let citation = extraction.reading.scored_triples[index].evidence.first()?;
                Some(citation.document)
            })
        });
        self.progress.begin(Stage::Write, claims.len());
        if let Some(graph) = self.job.output_graph().filter(|_| self.mode != Mode::Dry) {
            self.store_writer
                .write(|transaction| ownership::claim(transaction, graph))?;
        }
        let versions = passages::versions(self.input, self.job);
        let support_builder = self.support_builder(extraction, &versions);
        let mut earlier = match self.mode {
            Mode::Add => Vec::new(),
            _ => GraphReader::provenance(&self.store_writer.snapshot()?)
                .supports_of(&self.job.iri())?,
        };
        let triples = self.claimed_triples(&claims)?;
        let supports = in_batches(&claims, &|claims| {
            self.add(&support_builder, claims, &triples, &earlier)
        })?;

        let supports: FxHashSet<NamedNode> = supports.into_iter().flatten().collect();
        earlier.retain(|support| !supports.contains(support));
        let upkeep = Upkeep {
            job: self.job,
            model: self.model,
            input: self.input,
            token: self.token,
        };
        let mut moves = self.remove(&[
            &|snapshot| upkeep::replaced(snapshot, &upkeep, &earlier),
            &|snapshot| upkeep::outdated(snapshot, &upkeep, &versions),
        ])?;
        let (mut facts, mut candidates) = (0, 0);
        for (triple, claimed) in &triples {
            facts += usize::from(claimed.is_asserted);
            candidates += usize::from(self.record_move(triple, claimed, &mut moves));
        }
        let known: FxHashSet<&Triple> = claims
            .iter()
            .filter(|claim| claim.fact.is_sure && context.is_known(claim.fact.triple))
            .map(|claim| &claim.triple)
            .collect();
        Ok(Changes {
            facts,
            known: known.len(),
            candidates,
            moves,
            out_of_range,
        })
    }

    fn support_builder<'e>(
        &'e self,
        extraction: &'e Extraction,
        versions: &[Arc<Node>],
    ) -> SupportBuilder<'e> {
        let quotes = passages::quotes(&self.input.documents.texts, cited_spans(extraction));
        let passages = quotes.into_par_iter().map(|(span, quote)| {
            let version = versions[span.0.index()].clone();
            (span, passages::passage(&quote, version))
        });
        SupportBuilder::new(
            &self.input.context,
            self.job,
            self.model,
            &extraction.reading.scored_triples,
            passages.collect(),
        )
    }

    fn claimed_triples<'c>(
        &self,
        claims: &'c [Claim],
    ) -> Result<FxHashMap<&'c Triple, ClaimedTriple>> {
        let mut triples = FxHashMap::<&Triple, ClaimedTriple>::default();
        for claim in claims {
            let claimed = triples.entry(&claim.triple).or_default();
            claimed.is_asserted |= claim.fact.is_sure;
            claimed.is_proposed |= !claim.fact.is_sure;
        }
        let outputs = OutputGraphs::read(&self.store_writer.snapshot()?)?;
        let store = self.store_writer.store();
        triples.par_iter_mut().try_for_each(|(triple, claimed)| {
            let quads = store.quads_for_pattern(
                Some(triple.subject.as_ref()),
                Some(triple.predicate.as_ref()),
                Some(triple.object.as_ref()),
                None,
            );
            result_graphs(quads, &outputs).map(|graphs| claimed.graphs_before = graphs)
        })?;
        if !outputs.0.is_empty() || self.job.output_graph().is_some() {
            let snapshot = self.store_writer.snapshot()?;
            for (triple, claimed) in &mut triples {
                let was_fact = claimed.facts_graphs_before().next().is_some();
                claimed.is_accepted = was_fact && is_accepted(&snapshot, triple)?;
            }
        }
        Ok(triples)
    }

    /// The graph that a claim must add its triple to, if the triple is not in its place already.
    fn missing_graph(&self, claim: &Claim, claimed: &ClaimedTriple) -> Option<NamedNodeRef<'_>> {
        if claim.fact.is_sure || claimed.is_accepted {
            Some(self.job.facts_graph()).filter(|&graph| !claimed.was_in(graph))
        } else {
            claimed.graphs_before.is_empty().then_some(rw::CANDIDATES)
        }
    }

    /// Commits one batch of claims, and returns the IRIs of their supports. `earlier` has the
    /// job's supports from before the run, sorted. Those are not written again.
    fn add(
        &self,
        support_builder: &SupportBuilder,
        claims: &[Claim],
        triples: &FxHashMap<&Triple, ClaimedTriple>,
        earlier: &[NamedNode],
    ) -> Result<Vec<NamedNode>> {
        self.progress.advance(claims.len())?;
        let supports = Vec::from_iter(claims.iter().map(|claim| support_builder.support(claim)));
        let (mut quads, mut seen) = (Vec::<Quad>::new(), FxHashSet::default());
        let (mut written, mut needs_removal) = (Vec::new(), false);
        for (claim, support) in claims.iter().zip(&supports) {
            let claimed = &triples[&claim.triple];
            let graph = self.missing_graph(claim, claimed);
            if graph.is_some() || earlier.binary_search(&support.iri).is_err() {
                quads.extend(graph.map(|graph| claim.triple.clone().in_graph(graph)));
                support.quads(&mut seen, &mut quads);
                written.push(&claim.triple);
                // The triple may have to leave another graph, which takes a transaction.
                needs_removal |= graph.is_some()
                    && (claimed.was_in(rw::CANDIDATES)
                        || claimed.is_accepted
                        || (claimed.is_asserted && claimed.is_proposed));
            }
        }
        if self.mode != Mode::Dry && !quads.is_empty() {
            quads.push(format::mark());
            quads.extend(self.job.output_graph().map(output_mark).map(Quad::from));
            let versions = quads.iter().filter(|quad| quad.predicate == rw::TEXT_HASH);
            let versions =
                Vec::from_iter(versions.filter_map(|quad| as_iri(quad.subject.clone().into())));
            let recheck =
                |transaction: &mut Transaction| self.recheck(transaction, &written, versions);
            let unchanged_since = Some(self.generation).filter(|_| !needs_removal);
            self.store_writer.add(quads, unchanged_since, recheck)?;
        }
        Ok(supports.iter().map(|support| support.iri.clone()).collect())
    }

    /// Makes a batch that has just been inserted agree with the rest of the store, before it commits.
    fn recheck(
        &self,
        transaction: &mut Transaction,
        written: &[&Triple],
        versions: Vec<NamedNode>,
    ) -> Result<()> {
        let outputs = OutputGraphs::read(transaction)?;
        for triple in written {
            place(transaction, &outputs, &Node::statement(triple).iri)?;
        }
        // While the model ran, a text may have been removed or a verdict given.
        if self.store_writer.generation() != self.generation {
            quotes::withdraw_if_gone(transaction, versions, self.token)?;
            review::enforce(transaction, &self.model.manifest().relations)?;
        }
        Ok(())
    }

    /// Withdraws what each search finds. A search sees the store as the one before it left it.
    fn remove(&self, searches: &[Search]) -> Result<Moves> {
        let mut moves = Moves::default();
        if self.mode == Mode::Dry {
            let mut never_committed = self.store_writer.snapshot()?;
            for search in searches {
                let retractions = search(&never_committed)?;
                moves.extend(withdraw(&mut never_committed, &retractions)?);
            }
        } else if self.mode == Mode::Replace {
            for search in searches {
                let retractions = search(&self.store_writer.snapshot()?)?;
                moves.extend(withdraw_in_batches(self.store_writer, &retractions)?);
            }
        }
        Ok(moves)
    }

    /// Adds to `moves`, which has the run's removals, where a claimed triple has ended up. That is
    /// worked out and not looked up, so it holds for a dry run too. Returns whether it is a candidate.
    fn record_move(&self, triple: &Triple, claimed: &ClaimedTriple, moves: &mut Moves) -> bool {
        let quad = |graph: NamedNodeRef| triple.as_ref().in_graph(graph).into_owned();
        let own_graph = self.job.facts_graph();
        let is_own_fact = claimed.is_asserted || claimed.is_accepted;
        let is_fact = is_own_fact
            || claimed
                .facts_graphs_before()
                .any(|graph| !moves.has_removed(&quad(graph.as_ref())));
        if claimed.is_accepted {
            // It is in `rw:facts` only while no job has it, which is no change to report.
            moves.set(quad(rw::FACTS), false, false);
        }
        if is_own_fact {
            moves.set(quad(own_graph), claimed.was_in(own_graph), true);
        }
        let was_candidate = claimed.was_in(rw::CANDIDATES);
        moves.set(quad(rw::CANDIDATES), was_candidate, !is_fact);
        !is_fact
    }
}

/// Calls `add` for each batch of claims, on a few threads that are not rayon's. A rayon worker must
/// not wait for the write lock, because the lock's holder may be waiting for rayon.
fn in_batches<T: Send>(
    claims: &[Claim],
    add: &(impl Fn(&[Claim]) -> Result<T> + Sync),
) -> Result<Vec<T>> {
    let threads = rayon::current_num_threads().min(MOST_THREADS);
    let share = claims.len().div_ceil(threads).max(FEWEST_FOR_A_THREAD);
    std::thread::scope(|scope| {
        let start = |part| {
            scope.spawn(move || Vec::from_iter(<[Claim]>::chunks(part, MOST_ADDED).map(add)))
        };
        let threads: Vec<_> = claims.chunks(share).map(start).collect();
        threads
            .into_iter()
            .flat_map(|thread| {
                thread
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
            .collect()
    })
}

/// Carries out retractions in commits of a bounded size.
pub fn withdraw_in_batches(
    store_writer: &StoreWriter,
    retractions: &[Retraction],
) -> Result<Vec<Move>> {
    let batches = retractions
        .chunks(MOST_REMOVED)
        .map(|batch| store_writer.write(|transaction| withdraw(transaction, batch)));
    Ok(batches.collect::<Result<Vec<_>>>()?.concat())
}

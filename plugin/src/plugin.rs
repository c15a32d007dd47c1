//! The entry point: [`Relweave`].

use crate::additions::Additions;
use crate::algebra::update_scope::UpdateScope;
use crate::caches::Caches;
use crate::caches::corpus::CorpusCache;
use crate::change::Change;
use crate::described::VectorCache;
use crate::error::{Error, Result};
use crate::graph::output_graphs::OutputGraphs;
use crate::job::Job;
use crate::jobs::{self, Record};
use crate::listing::{self, ListedProperty};
use crate::models::Models;
use crate::run::Run;
use crate::shared::{Shared, Wakeup};
use crate::store_writer::StoreWriter;
use crate::summary::Summary;
use crate::terms::rw;
use crate::write::Mode;
use crate::write::ownership::release_unused_graphs;
use crate::write::placement::{all_candidates, prefer_facts};
use crate::write::review;
use oxigraph::model::NamedNode;
use oxigraph::sparql::CancellationToken;
use oxigraph::store::{Store, Transaction};
use parking_lot::Mutex;
use relweave_engine::{Device, Model, Progress};
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

#[derive(Default)]
pub struct Settings {
    /// Models by the names that jobs may call them. The first takes the built-in one's place.
    pub models: Vec<(String, Model)>,
    pub device: Device,
    /// The folder for jobs' caches of scores, with which a later process encodes only what changed.
    pub memo_folder: Option<PathBuf>,
    /// Set it if every write goes through this plugin. `rw:extract` then keeps the linked documents
    /// in memory between questions, and does not read the store for each.
    pub sole_writer: bool,
}

/// relweave, attached to a store. Clones share everything, and may be used from any thread.
///
/// Attach one to a store, not several: it is what keeps writers from losing each other's updates.
#[derive(Clone)]
pub struct Relweave {
    pub(crate) shared: Arc<Shared>,
}

impl Relweave {
    /// Attaches with the built-in model. Nothing is loaded or written until it is needed.
    pub fn attach(store: Store) -> Self {
        Self::with_settings(store, Settings::default())
    }

    pub fn with_settings(store: Store, settings: Settings) -> Self {
        let shared = Shared {
            store_writer: StoreWriter::new(store),
            models: Models::new(settings.models, settings.device),
            caches: Caches::new(settings.memo_folder),
            running: Mutex::default(),
            wakeup: Wakeup::default(),
            sole_writer: settings.sole_writer,
            corpus_cache: CorpusCache::default(),
            vector_cache: VectorCache::default(),
        };
        Self {
            shared: Arc::new(shared),
        }
    }

    pub fn store(&self) -> &Store {
        self.shared.store_writer.store()
    }

    /// The graphs that belong to relweave because jobs write their facts there. See [`Job::to_graph`].
    pub fn output_graphs(&self) -> Result<BTreeSet<NamedNode>> {
        Ok(OutputGraphs::read(&self.shared.store_writer.snapshot()?)?.0)
    }

    /// Fails if the store has a newer [format](crate::format). Jobs and changes check this
    /// themselves; call it before a write that goes straight to the store.
    pub fn check_format(&self) -> Result<()> {
        self.shared.store_writer.snapshot().map(drop)
    }

    /// Starts the first model now, and returns the device that it runs on. Otherwise the first job
    /// or question starts it.
    pub fn warm_up(&self) -> Result<String> {
        Ok(self.shared.models.engine(None)?.placement().into())
    }

    /// Runs a job, and returns when its facts are on the disk. Pass `&()` as `progress` to get no
    /// reports.
    pub fn enrich(&self, job: &Job, progress: &dyn Progress) -> Result<Summary> {
        let _one_at_a_time = self.shared.running.lock();
        let job = &self.shared.with_name(job)?;
        let summary = Run {
            shared: &self.shared,
            job,
            progress,
            token: &CancellationToken::new(),
        }
        .whole(Mode::Replace)?;
        self.shared.store_writer.write(|transaction| {
            self.enforce_verdicts(transaction)?;
            Record(job.iri().into()).describe_run(transaction, job, &summary)?;
            release_unused_graphs(transaction)
        })?;
        self.shared.store_writer.flush()?;
        Ok(summary)
    }

    /// What [`Self::enrich`] would add and withdraw.
    pub fn dry_run(&self, job: &Job, progress: &dyn Progress) -> Result<Summary> {
        let _one_at_a_time = self.shared.running.lock();
        let job = &self.shared.with_name(job)?;
        Run {
            shared: &self.shared,
            job,
            progress,
            token: &CancellationToken::new(),
        }
        .whole(Mode::Dry)
    }

    /// The properties that a job would write, with how each is understood, and then those of the
    /// user's ontology that it cannot write, with the reasons.
    pub fn relations(&self, job: &Job) -> Result<Vec<ListedProperty>> {
        job.check()?;
        let engine = self.shared.models.engine(job.model.as_deref())?;
        let snapshot = self.shared.store_writer.snapshot()?;
        listing::list(&snapshot, job, &engine, &(), &CancellationToken::new())
    }

    /// Changes the store in one transaction, as an update would: the quotes of removed texts are
    /// withdrawn, verdicts take effect, new and following jobs are queued, and all is on the disk
    /// when this returns.
    pub fn write<T>(&self, change: impl FnOnce(&mut Change) -> Result<T>) -> Result<T> {
        self.change(UpdateScope::Verdicts, &CancellationToken::new(), change)
    }

    /// As [`Self::write`], for a change that is known to stay within `scope`.
    pub(crate) fn change<T>(
        &self,
        scope: UpdateScope,
        token: &CancellationToken,
        change: impl FnOnce(&mut Change) -> Result<T>,
    ) -> Result<T> {
        let whole = |transaction: &mut Transaction| {
            let old_faults = faults(transaction, scope)?;
            let followers = jobs::Followers::read(transaction)?;
            let mut tracked = Change::start(transaction)?;
            let result = change(&mut tracked)?;
            tracked.finish(self.store(), token)?;
            refuse_new_faults(transaction, scope, &old_faults)?;
            if scope.touches_verdicts() {
                self.enforce_verdicts(transaction)?;
            }
            jobs::dispatch(transaction, &followers, scope != UpdateScope::Jobs)?;
            Ok(result)
        };
        let store_writer = &self.shared.store_writer;
        let result = match scope {
            UpdateScope::Jobs => store_writer.write(whole),
            UpdateScope::Review => store_writer.write_review(whole),
            UpdateScope::Input | UpdateScope::Verdicts => store_writer.write_input(whole),
        }?;
        if scope >= UpdateScope::Input {
            self.shared.corpus_cache.clear();
        }
        self.shared.wakeup.signal();
        store_writer.flush()?;
        Ok(result)
    }

    /// Checks quads before they go straight to the store, and writes nothing. Fails if they bring a
    /// verdict or a request that cannot be followed, or would mix the user's triples with a job's facts.
    pub fn check_additions(&self, additions: impl Into<Additions>) -> Result<()> {
        let additions = additions.into();
        additions.check_graphs(self.store())?;
        let quads = additions.verdicts_and_requests;
        if quads.is_empty() {
            return Ok(());
        }
        let copy = Store::new()?;
        let mut trial = copy.start_transaction()?;
        for graph in [rw::REVIEW, rw::JOBS] {
            for quad in self
                .store()
                .quads_for_pattern(None, None, None, Some(graph.into()))
            {
                trial.insert(&quad?);
            }
        }
        let old_faults = faults(&trial, UpdateScope::Verdicts)?;
        trial.extend(&quads);
        refuse_new_faults(&trial, UpdateScope::Verdicts, &old_faults)
    }

    /// Does what should have followed writes that went straight to the store: verdicts take effect,
    /// and new and following jobs are queued. Returns a message for each verdict and request that
    /// cannot be followed. The quotes of a text that such a write removed stay until any job runs.
    pub fn catch_up(&self) -> Result<BTreeSet<String>> {
        self.write(|transaction| faults(transaction, UpdateScope::Verdicts))
    }

    /// Takes every fact out of the candidates. Call it after the output of a job went straight to
    /// the store, because what one job proposes another may have asserted.
    pub fn merge_outputs(&self) -> Result<()> {
        let merge = |transaction: &mut Transaction| {
            let outputs = OutputGraphs::read(transaction)?;
            prefer_facts(transaction, &outputs, &all_candidates(transaction)?)
        };
        self.shared.store_writer.write(merge)
    }

    pub(crate) fn enforce_verdicts(&self, transaction: &mut Transaction) -> Result<()> {
        if review::is_in_use(transaction)? {
            review::enforce(transaction, &self.shared.models.relations()?)?;
        }
        Ok(())
    }
}

/// Fails if a change has added a verdict or a request that cannot be followed, since it would be
/// ignored in silence. `old` has the faults from before the change.
fn refuse_new_faults(
    snapshot: &Transaction,
    scope: UpdateScope,
    old: &BTreeSet<String>,
) -> Result<()> {
    match faults(snapshot, scope)?.difference(old).next() {
        Some(fault) => Err(Error::Invalid(fault.clone())),
        None => Ok(()),
    }
}

/// A message for each malformed request and, if the scope can affect verdicts, each malformed
/// verdict.
fn faults(snapshot: &Transaction, scope: UpdateScope) -> Result<BTreeSet<String>> {
    let verdicts = if scope.touches_verdicts() {
        crate::read::verdicts::faults(snapshot)?
    } else {
        Vec::new()
    };
    Ok(jobs::faults(snapshot)?
        .into_iter()
        .chain(verdicts)
        .collect())
}

//! The entry point: [`Relweave`].

use crate::caches::Caches;
use crate::change::Change;
use crate::error::{Error, Result};
use crate::job::Job;
use crate::jobs::{self, Bell, Record};
use crate::models::Models;
use crate::review;
use crate::run::Run;
use crate::sparql::kept::Kept;
use crate::sparql::reach::Reach;
use crate::store_writer::StoreWriter;
use crate::summary::Summary;
use crate::terms::rw;
use crate::write::Mode;
use crate::write::standing::{all_candidates, prefer_facts};
use crate::write::succession::Successor;
use oxigraph::model::Quad;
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
    /// Where jobs remember what they have read, so that a later process redoes only what changed.
    pub memo_folder: Option<PathBuf>,
    /// A promise that every write goes through this plugin. `rw:extract` then keeps the documents
    /// ready between questions, and does not read the store for each.
    pub sole_writer: bool,
}

/// relweave, attached to a store. Clones share everything, and may be used from any thread.
///
/// Attach one to a store, not several: it is what keeps writers from losing each other's updates.
#[derive(Clone)]
pub struct Relweave {
    pub(crate) shared: Arc<Shared>,
}

pub(crate) struct Shared {
    pub store_writer: StoreWriter,
    pub models: Models,
    pub caches: Caches,
    /// Held for the length of a run.
    pub running: Mutex<()>,
    pub bell: Bell,
    pub sole_writer: bool,
    pub kept: Kept,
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
            bell: Bell::default(),
            sole_writer: settings.sole_writer,
            kept: Kept::default(),
        };
        Self {
            shared: Arc::new(shared),
        }
    }

    pub fn store(&self) -> &Store {
        self.shared.store_writer.store()
    }

    /// Fails if the store has a newer [format](crate::format). Jobs and changes check this
    /// themselves; call it before a write that goes straight to the store.
    pub fn check_format(&self) -> Result<()> {
        self.shared.store_writer.snapshot().map(drop)
    }

    /// Starts the first model now, and returns where it runs. Otherwise the first job or question does.
    pub fn warm_up(&self) -> Result<String> {
        Ok(self.shared.models.engine(None)?.placement().into())
    }

    /// Runs a job, and returns when its facts are on the disk. `&()` is a `progress` that watches nothing.
    pub fn enrich(&self, job: &Job, progress: &dyn Progress) -> Result<Summary> {
        let _one_at_a_time = self.shared.running.lock();
        let job = &self.with_name(job)?;
        let summary = Run {
            shared: &self.shared,
            job,
            progress,
            token: &CancellationToken::new(),
        }
        .whole(Mode::Replace)?;
        self.shared.store_writer.write(|transaction| {
            self.enforce_verdicts(transaction)?;
            Record(job.iri().into()).describe_run(transaction, job, &summary)
        })?;
        self.shared.store_writer.flush()?;
        Ok(summary)
    }

    /// What [`Self::enrich`] would add and withdraw.
    pub fn dry_run(&self, job: &Job, progress: &dyn Progress) -> Result<Summary> {
        let _one_at_a_time = self.shared.running.lock();
        let job = &self.with_name(job)?;
        Run {
            shared: &self.shared,
            job,
            progress,
            token: &CancellationToken::new(),
        }
        .whole(Mode::Dry)
    }

    fn with_name(&self, job: &Job) -> Result<Job> {
        let mut named = job.clone();
        if job.name.is_none() {
            job.check()?;
            let engine = self.shared.models.engine(job.model.as_deref())?;
            let snapshot = self.shared.store_writer.snapshot()?;
            named.name = Some(Successor::new(&snapshot, engine.model())?.job_for(job)?);
        }
        Ok(named)
    }

    /// Changes the store in one transaction, as an update would: removed texts take their quotes
    /// along, verdicts take effect, new jobs and following ones are queued, and all is on the disk
    /// when this returns.
    pub fn write<T>(&self, change: impl FnOnce(&mut Change) -> Result<T>) -> Result<T> {
        self.change(Reach::Verdicts, change)
    }

    pub(crate) fn change<T>(
        &self,
        reach: Reach,
        change: impl FnOnce(&mut Change) -> Result<T>,
    ) -> Result<T> {
        let whole = |transaction: &mut Transaction| {
            let (old_faults, followers) =
                (faults(transaction, reach)?, jobs::followers(transaction)?);
            let mut tracked = Change::start(transaction)?;
            let result = change(&mut tracked)?;
            tracked.finish(self.store())?;
            refuse_new_faults(transaction, reach, &old_faults)?;
            if reach.touches_verdicts() {
                self.enforce_verdicts(transaction)?;
            }
            jobs::dispatch(
                transaction,
                if reach == Reach::Jobs {
                    &followers
                } else {
                    &[]
                },
            )?;
            Ok(result)
        };
        let store_writer = &self.shared.store_writer;
        let result = match reach {
            Reach::Jobs => store_writer.write(whole),
            Reach::Review => store_writer.write_review(whole),
            Reach::Input | Reach::Verdicts => store_writer.write_input(whole),
        }?;
        if reach >= Reach::Input {
            self.shared.kept.clear();
        }
        self.shared.bell.ring();
        store_writer.flush()?;
        Ok(result)
    }

    /// Fails if these quads of `rw:review` and `rw:jobs` would bring a verdict or a request that
    /// cannot be followed. It writes nothing, and is for input that goes straight to the store.
    pub fn check_additions(&self, quads: Vec<Quad>) -> Result<()> {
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
        let old_faults = faults(&trial, Reach::Verdicts)?;
        trial.extend(&quads);
        refuse_new_faults(&trial, Reach::Verdicts, &old_faults)
    }

    /// Takes note of writes that went straight to the store: verdicts take effect, and new and
    /// following jobs are queued. Describes each verdict and request that cannot be followed.
    /// The quotes of a text that such a write removed stay until any job runs.
    pub fn catch_up(&self) -> Result<BTreeSet<String>> {
        self.write(|transaction| faults(transaction, Reach::Verdicts))
    }

    /// Takes every fact out of the candidates. Call it after the output of a job went straight to
    /// the store, because what one job proposes another may have asserted.
    pub fn merge_outputs(&self) -> Result<()> {
        let merge = |transaction: &mut Transaction| {
            prefer_facts(transaction, &all_candidates(transaction)?)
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

/// A verdict or request that nobody can follow would be ignored in silence.
fn refuse_new_faults(snapshot: &Transaction, reach: Reach, old: &BTreeSet<String>) -> Result<()> {
    match faults(snapshot, reach)?.difference(old).next() {
        Some(fault) => Err(Error::Invalid(fault.clone())),
        None => Ok(()),
    }
}

fn faults(snapshot: &Transaction, reach: Reach) -> Result<BTreeSet<String>> {
    let verdicts = if reach.touches_verdicts() {
        crate::read::verdicts::faults(snapshot)?
    } else {
        Vec::new()
    };
    Ok(jobs::faults(snapshot)?
        .into_iter()
        .chain(verdicts)
        .collect())
}

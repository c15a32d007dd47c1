//! One job, divided into *parts* for a cluster that schedules, shuffles and retries.
//!
//! The job is a fixed list of [`STEPS`]. A [`Task`] is one step on one part: it reads the frames that
//! earlier steps addressed to that part, and writes frames for any part. It is a pure function of
//! them, so it may be run again. Together the tasks write the very quads that one process would.
//!
//! Every document, entity and pair has a part that owns it (`scope.rs`). A task that needs something
//! of another part's asks for it, the next step answers, and the one after goes on. Each file defines the
//! letters (`post.rs`) that its steps write, and a step gets only those of the steps that it `reads`.

mod aliases;
mod annotations;
mod directory;
mod documents;
mod graph;
mod numbering;
mod plan;
mod post;
mod premises;
mod reason;
mod rules;
mod schema;
mod scope;
mod selection;
mod shards;
mod spelling;
mod steps;
mod tally;
mod write;

pub use post::{Frame, frames};
pub use steps::{STEPS, Step};
pub use tally::Tally;

use anyhow::Result;
use oxigraph::model::Quad;
use oxigraph::store::Store;
use post::Post;
use relweave_engine::{Device, Engine, Model};
use relweave_plugin::Job;
use relweave_plugin::stages::View;
use rustc_hash::FxBuildHasher;
use std::collections::BTreeMap;
use std::hash::{BuildHasher, Hash};
use std::io::{Read, Write};

/// An entity with more windows and triples than this has its pairs spread over all parts.
pub const SPLIT_ABOVE: usize = 1000;

/// One part of a job.
#[derive(Clone, Copy)]
pub struct Task<'a> {
    pub job: &'a Job,
    /// Called only by the steps that need the model.
    pub model: &'a (dyn Fn() -> Result<Model> + Sync),
    pub device: Device,
    pub part: usize,
    pub parts: usize,
    /// [`SPLIT_ABOVE`]. The result is the same for any number.
    pub split_above: usize,
}

impl Task<'_> {
    /// Refuses a job that makes no sense, or that cannot be divided.
    pub fn check(&self) -> Result<()> {
        self.job.check()?;
        let selections = selection::Selections::of(self.job)?;
        // On no quads, to see that they bind what they must.
        self.viewing([], |view| {
            let mut nowhere = std::io::sink();
            let mut post = Post::new(*self, Vec::new(), &mut nowhere);
            [false, true].into_iter().try_for_each(|joining| {
                selections.run(self, &mut post, view, Default::default(), joining)
            })
        })
    }

    /// What comes before the first step: it sends each quad of the input to the parts that want it.
    pub fn scatter(&self, quads: Vec<Quad>, output: &mut dyn Write) -> Result<()> {
        shards::scatter(self, quads, &mut Post::new(*self, Vec::new(), output))
    }

    /// `input` has the frames for this part from the steps that `step` reads, in any order.
    pub fn run(&self, step: &Step, input: impl Read, output: &mut dyn Write) -> Result<()> {
        (step.run)(self, &mut Post::receive(*self, input, output)?)
    }

    fn part_of(&self, key: impl Hash) -> usize {
        (FxBuildHasher.hash_one(key) % self.parts as u64) as usize
    }

    /// Each part with the items whose keys it owns, if there are any.
    fn by_part<T, K: Hash>(
        &self,
        items: impl IntoIterator<Item = T>,
        key: impl Fn(&T) -> K,
    ) -> BTreeMap<usize, Vec<T>> {
        let mut shares = BTreeMap::<usize, Vec<T>>::new();
        for item in items {
            shares
                .entry(self.part_of(key(&item)))
                .or_default()
                .push(item);
        }
        shares
    }

    fn engine(&self, device: Device) -> Result<Engine> {
        Ok(Engine::new((self.model)()?, device)?)
    }

    /// Reads some quads as the job would read a store that has only those.
    fn viewing<T, E>(
        &self,
        quads: impl IntoIterator<Item = Quad>,
        read: impl FnOnce(View) -> Result<T, E>,
    ) -> Result<T>
    where
        anyhow::Error: From<E>,
    {
        let store = Store::new()?;
        store.extend(quads)?;
        Ok(read(View {
            snapshot: &store.start_transaction()?,
            graphs: &self.job.graphs(),
        })?)
    }
}

//! What a task is given to work with.

use anyhow::Result;
use oxigraph::model::Quad;
use oxigraph::store::Store;
use relweave_engine::{Device, Model};
use relweave_plugin::Job;
use relweave_plugin::stages::View;

/// An entity with more windows and known triples than this is *split*: its pairs are spread over
/// all parts.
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
    /// Usually [`SPLIT_ABOVE`]. The result is the same for any number.
    pub split_above: usize,
}

impl Task<'_> {
    /// Reads some quads as the job would read a store that has only those.
    pub(crate) fn view<T>(
        &self,
        quads: impl IntoIterator<Item = Quad>,
        read: impl FnOnce(View) -> Result<T>,
    ) -> Result<T> {
        let store = Store::new()?;
        store.extend(quads)?;
        let (snapshot, graphs) = (&store.start_transaction()?, &self.job.graphs());
        read(View { snapshot, graphs })
    }
}

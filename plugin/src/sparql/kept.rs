//! The store's documents, kept ready between questions.

use crate::prepared::Prepared;
use crate::store_writer::StoreWriter;
use oxigraph::model::NamedNode;
use parking_lot::Mutex;
use std::sync::Arc;

/// What must be as it was. Mentions and paths do not depend on verdicts, so a curator who gives
/// one after another does not make the documents be read again for each.
#[derive(Clone, Copy)]
pub enum Need {
    Corpus,
    Verdicts,
}

#[derive(Clone, Copy)]
pub struct Age {
    corpus: u64,
    all: u64,
}

impl Age {
    pub fn of(store_writer: &StoreWriter) -> Self {
        Self {
            corpus: store_writer.corpus_generation(),
            all: store_writer.generation(),
        }
    }
}

type Slot = Mutex<Option<(Age, Arc<Prepared>)>>;

/// Those of the whole store, and those of the last dataset that a request named.
#[derive(Default)]
pub struct Kept([Slot; 2]);

impl Kept {
    fn slot(&self, graphs: &[NamedNode]) -> &Slot {
        &self.0[usize::from(!graphs.is_empty())]
    }

    pub fn get(&self, graphs: &[NamedNode], now: Age, need: Need) -> Option<Arc<Prepared>> {
        let (then, prepared) = self.slot(graphs).lock().clone()?;
        let fresh = match need {
            Need::Corpus => then.corpus == now.corpus,
            Need::Verdicts => then.all == now.all,
        };
        (fresh && prepared.input.context.graphs == graphs).then_some(prepared)
    }

    /// It holds texts, which a write may have removed.
    pub fn clear(&self) {
        self.0.iter().for_each(|slot| *slot.lock() = None);
    }

    /// `age` is from before the store was read.
    pub fn put(&self, age: Age, prepared: Arc<Prepared>) {
        let slot = self.slot(&prepared.input.context.graphs);
        *slot.lock() = Some((age, prepared));
    }
}

//! The store's documents, kept ready between questions.

use crate::gate::{Gate, lock};
use crate::prepared::Prepared;
use std::sync::{Arc, Mutex};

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
    pub fn of(gate: &Gate) -> Self {
        Self {
            corpus: gate.corpus_generation(),
            all: gate.generation(),
        }
    }
}

#[derive(Default)]
pub struct Kept(Mutex<Option<(Age, Arc<Prepared>)>>);

impl Kept {
    pub fn get(&self, now: Age, need: Need) -> Option<Arc<Prepared>> {
        let (then, prepared) = lock(&self.0).clone()?;
        let fresh = match need {
            Need::Corpus => then.corpus == now.corpus,
            Need::Verdicts => then.all == now.all,
        };
        fresh.then_some(prepared)
    }

    /// `age` is from before the store was read.
    pub fn put(&self, age: Age, prepared: Arc<Prepared>) {
        *lock(&self.0) = Some((age, prepared));
    }
}

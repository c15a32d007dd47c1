//! What one training pass records beside candle's graph.

use super::products::Sink;
use super::values;
use crate::parameters::Parameters;
use crate::random::Random;
use anyhow::Result;
use candle_core::Tensor;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::PoisonError;

/// By the names of their parameters.
pub type Gradients = BTreeMap<String, Vec<f32>>;

pub struct Tape {
    /// Dropout and edge samples are drawn from this.
    pub noise: RefCell<Random>,
    sinks: RefCell<BTreeMap<String, Sink>>,
}

impl Tape {
    pub fn new(noise: Random) -> Self {
        Self {
            noise: noise.into(),
            sinks: RefCell::default(),
        }
    }

    pub(super) fn sink(&self, name: &str) -> Sink {
        self.sinks
            .borrow_mut()
            .entry(name.into())
            .or_default()
            .clone()
    }

    /// The gradient of each parameter that the loss depends on.
    pub fn backward(&self, loss: &Tensor, parameters: &Parameters) -> Result<Gradients> {
        let (store, mut gradients) = (loss.backward()?, Gradients::new());
        for (name, tensor) in parameters.all() {
            if let Some(gradient) = store.get(&tensor).filter(|_| tensor.is_variable()) {
                gradients.insert(name, values(gradient)?);
            }
        }
        for (name, sink) in self.sinks.take() {
            let sum = std::mem::take(&mut *sink.lock().unwrap_or_else(PoisonError::into_inner));
            gradients.extend((!sum.is_empty()).then_some((name, sum)));
        }
        Ok(gradients)
    }
}

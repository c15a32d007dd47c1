//! What one training pass records beside candle's graph.

use super::products::Sink;
use super::{like, values};
use crate::parameters::Parameters;
use crate::random::Random;
use anyhow::Result;
use candle_core::Tensor;
use rand::Rng;
use std::cell::RefCell;
use std::collections::BTreeMap;

const DROPOUT: f32 = 0.2;
/// λ of equation 13.
const RELAXATION: f32 = 0.2;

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

    pub(super) fn dropout(&self, x: &Tensor) -> Result<Tensor> {
        let mut draws = vec![0u8; x.elem_count()];
        self.noise.borrow_mut().fill(&mut draws[..]);
        let mask = draws
            .iter()
            .map(|&draw| f32::from(draw >= (DROPOUT * 256.0) as u8) / (1.0 - DROPOUT));
        Ok(x.mul(&like(x, mask.collect())?)?)
    }

    /// Equations 12 to 14: a hard Gumbel sample, with the gradient of the soft one.
    pub(super) fn select(&self, keep: &Tensor) -> Result<Tensor> {
        let logit = |p: f32| (p / (1.0 - p)).ln();
        let mut noise = self.noise.borrow_mut();
        let sample = |p: f32| {
            if !(1e-4..1.0 - 1e-4).contains(&p) {
                return (p.round(), 0.0);
            }
            // The difference of two Gumbel draws is a logistic one.
            let soft = 1.0 / (1.0 + (-(logit(p) + logit(noise.random())) / RELAXATION).exp());
            (
                soft.round(),
                soft * (1.0 - soft) / (RELAXATION * p * (1.0 - p)),
            )
        };
        let (hard, slopes) = values(keep)?.into_iter().map(sample).unzip();
        Ok(keep
            .sub(&keep.detach())?
            .mul(&like(keep, slopes)?)?
            .add(&like(keep, hard)?)?)
    }

    /// The gradient of each parameter that the loss depends on.
    pub fn backward(&self, loss: &Tensor, parameters: &Parameters) -> Result<Gradients> {
        let store = loss.backward()?;
        let mut gradients = Gradients::new();
        for (name, tensor) in parameters.all() {
            if let Some(gradient) = store.get(&tensor).filter(|_| tensor.is_variable()) {
                gradients.insert(name, values(gradient)?);
            }
        }
        for (name, sink) in self.sinks.take() {
            let sum = std::mem::take(&mut *sink.lock());
            gradients.extend((!sum.is_empty()).then_some((name, sum)));
        }
        Ok(gradients)
    }
}

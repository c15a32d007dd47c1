//! The state of one training pass that candle's graph does not hold: random numbers, and the
//! gradients of weight matrices.

use super::products::GradientSum;
use super::slices::{like, values};
use crate::parameters::Parameters;
use crate::random::Random;
use anyhow::Result;
use candle_core::Tensor;
use rand::Rng;
use std::cell::RefCell;
use std::collections::BTreeMap;

const DROPOUT: f32 = 0.2;
/// The temperature λ in equation 13 of the LGCR paper.
const RELAXATION: f32 = 0.2;

/// Each parameter's gradient, by its name.
pub type Gradients = BTreeMap<String, Vec<f32>>;

pub struct Tape {
    /// Dropout and edge samples are drawn from this.
    pub noise: RefCell<Random>,
    gradient_sums: RefCell<BTreeMap<String, GradientSum>>,
}

impl Tape {
    pub fn new(noise: Random) -> Self {
        Self {
            noise: noise.into(),
            gradient_sums: RefCell::default(),
        }
    }

    pub(super) fn gradient_sum(&self, name: &str) -> GradientSum {
        self.gradient_sums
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

    /// Equations 12 to 14: draws 0 or 1 for each probability in `keep`, and passes back the
    /// gradient of the Gumbel-softmax relaxation (a straight-through estimator).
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
        for (name, gradient_sum) in self.gradient_sums.take() {
            let sum = std::mem::take(&mut *gradient_sum.lock());
            gradients.extend((!sum.is_empty()).then_some((name, sum)));
        }
        Ok(gradients)
    }
}

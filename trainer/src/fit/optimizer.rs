//! AdamW with gradient clipping.

use crate::parameters::Parameters;
use crate::tensors::{add_to, sum_by, values, vectorised, with_values};
use anyhow::{Result, ensure};
use candle_core::Tensor;
use candle_core::backprop::GradStore;
use rayon::prelude::*;
use std::collections::BTreeMap;

const BETAS: [f32; 2] = [0.9, 0.999];
const EPSILON: f32 = 1e-6;
const WEIGHT_DECAY: f32 = 0.01;
const LONGEST_GRADIENT: f32 = 1.0;
/// The head starts from nothing, so it learns this much faster than the encoder.
const HEAD_RATE: f32 = 5.0;

#[derive(Default)]
pub struct Optimizer {
    /// For each parameter, the running mean of its gradient and then of the square.
    pub moments: BTreeMap<String, Vec<f32>>,
}

impl Optimizer {
    /// Takes step number `step`, counted from 0, against the sum of the samples' gradients.
    pub fn step(
        &mut self,
        parameters: &Parameters,
        samples: &[GradStore],
        rate: f32,
        step: usize,
    ) -> Result<()> {
        let tensors = parameters.all();
        for (name, tensor) in tensors.iter().filter(|(_, tensor)| tensor.is_variable()) {
            self.moments
                .entry(name.clone())
                .or_insert_with(|| vec![0.0; 2 * tensor.elem_count()]);
        }
        let moments: Vec<_> = self.moments.iter_mut().collect();
        let gradients = moments
            .par_iter()
            .with_max_len(1)
            .map(|(name, _)| summed(&tensors[*name], samples));
        let gradients = gradients.collect::<Result<Vec<_>>>()?;
        let length = gradients
            .iter()
            .map(|(_, square)| square)
            .sum::<f32>()
            .sqrt();
        ensure!(
            length.is_finite(),
            "training diverged: a gradient is not finite. Start again with another --seed"
        );
        let clip = (LONGEST_GRADIENT / length).min(1.0);
        let [first, second] = BETAS.map(|beta| 1.0 / (1.0 - beta.powi(step as i32 + 1)));
        moments
            .into_par_iter()
            .zip(gradients)
            .with_max_len(1)
            .try_for_each(|((name, moments), (mut gradient, _))| {
                let tensor = &tensors[name];
                let rate = if name.starts_with("encoder.") {
                    rate
                } else {
                    rate * HEAD_RATE
                };
                let kept = if tensor.rank() == 2 {
                    1.0 - rate * WEIGHT_DECAY
                } else {
                    1.0
                };
                let (means, squares) = moments.split_at_mut(tensor.elem_count());
                // The gradient's buffer becomes the parameter's new value.
                with_values(&[tensor], |old| {
                    vectorised!(for (((new, old), mean), square) in
                        gradient.iter_mut().zip(old[0]).zip(means).zip(squares)
                    {
                        let gradient = *new * clip;
                        *mean += (1.0 - BETAS[0]) * (gradient - *mean);
                        *square += (1.0 - BETAS[1]) * (gradient * gradient - *square);
                        *new = old * kept
                            - rate * *mean * first / ((*square * second).sqrt() + EPSILON);
                    })
                })?;
                parameters.set(name, gradient, tensor.dims())
            })
    }
}

/// A parameter's gradient, summed in the order of the samples, and its squared length.
fn summed(parameter: &Tensor, samples: &[GradStore]) -> Result<(Vec<f32>, f32)> {
    let mut parts = samples.iter().filter_map(|sample| sample.get(parameter));
    let mut sum = parts
        .next()
        .map_or_else(|| Ok(vec![0.0; parameter.elem_count()]), values)?;
    for part in parts {
        with_values(&[part], |part| vectorised!(add_to(&mut sum, part[0])))?;
    }
    let square = vectorised!(sum_by(&sum, &sum, |x, _| x * x));
    Ok((sum, square))
}

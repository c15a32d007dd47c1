//! AdamW with gradient clipping.

use crate::parameters::Parameters;
use crate::tensors::{Gradients, add_to, sum_by, vectorised, with_values};
use anyhow::{Result, ensure};
use candle_core::Tensor;
use rayon::prelude::*;
use std::collections::BTreeMap;

const BETAS: [f32; 2] = [0.9, 0.999];
const EPSILON: f32 = 1e-6;
const WEIGHT_DECAY: f32 = 0.01;
const LONGEST_GRADIENT: f32 = 1.0;

#[derive(Default)]
pub struct Optimizer {
    /// For each parameter, the running means of its gradient, followed by those of the squared
    /// gradient.
    pub moments: BTreeMap<String, Vec<f32>>,
}

impl Optimizer {
    /// Takes step number `step`, counted from 0, against the sum of the examples' gradients.
    pub fn step(
        &mut self,
        parameters: &Parameters,
        mut examples: Vec<Gradients>,
        [encoder_rate, head_rate]: [f32; 2],
        step: usize,
    ) -> Result<()> {
        let tensors = parameters.all();
        for (name, tensor) in tensors.iter().filter(|(_, tensor)| tensor.is_variable()) {
            self.moments
                .entry(name.clone())
                .or_insert_with(|| vec![0.0; 2 * tensor.elem_count()]);
        }
        let moments: Vec<_> = self.moments.iter_mut().collect();
        let parts = moments.iter().map(|(name, moments)| {
            let parts = examples
                .iter_mut()
                .filter_map(|example| example.remove(*name));
            (parts.collect(), moments.len() / 2)
        });
        let gradients: Vec<_> = parts
            .collect::<Vec<_>>()
            .into_par_iter()
            .with_max_len(1)
            .map(summed)
            .collect();
        let length = gradients
            .iter()
            .map(|(_, square)| square)
            .sum::<f32>()
            .sqrt();
        ensure!(
            length.is_finite(),
            "training diverged: the loss is not finite. Delete the checkpoints, and start again with --rate-scale 0.3 or another --seed"
        );
        let clip = (LONGEST_GRADIENT / length).min(1.0);
        let update = |((name, moments), (gradient, _)): ((&String, &mut Vec<f32>), _)| {
            let tensor = &tensors[name];
            let is_encoder = name.starts_with("encoder.");
            let rate = if is_encoder { encoder_rate } else { head_rate };
            let values = stepped(tensor, gradient, moments, clip, rate, step)?;
            parameters.set(name, values, tensor.dims())
        };
        let all = moments.into_par_iter().zip(gradients).with_max_len(1);
        all.try_for_each(update)
    }
}

/// Updates a parameter's moments, and returns its new values, reusing the gradient's buffer.
fn stepped(
    tensor: &Tensor,
    mut gradient: Vec<f32>,
    moments: &mut [f32],
    clip: f32,
    rate: f32,
    step: usize,
) -> Result<Vec<f32>> {
    let [first, second] = BETAS.map(|beta| 1.0 / (1.0 - beta.powi(step as i32 + 1)));
    let kept = if tensor.rank() == 2 {
        1.0 - rate * WEIGHT_DECAY
    } else {
        1.0
    };
    let (means, squares) = moments.split_at_mut(tensor.elem_count());
    with_values(&[tensor], |old| {
        vectorised!(for (((new, old), mean), square) in
            gradient.iter_mut().zip(old[0]).zip(means).zip(squares)
        {
            let gradient = *new * clip;
            *mean += (1.0 - BETAS[0]) * (gradient - *mean);
            *square += (1.0 - BETAS[1]) * (gradient * gradient - *square);
            *new = old * kept - rate * *mean * first / ((*square * second).sqrt() + EPSILON);
        })
    })?;
    Ok(gradient)
}

/// A parameter's gradient, summed in the order of the examples, and its squared length.
fn summed((parts, size): (Vec<Vec<f32>>, usize)) -> (Vec<f32>, f32) {
    let mut parts = parts.into_iter();
    let mut sum = parts.next().unwrap_or_else(|| vec![0.0; size]);
    parts.for_each(|part| vectorised!(add_to(&mut sum, &part)));
    let square = vectorised!(sum_by(&sum, &sum, |x, _| x * x));
    (sum, square)
}
